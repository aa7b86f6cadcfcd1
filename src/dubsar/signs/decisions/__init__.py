"""A scholar's decisions about a sign list: how they are made, kept, applied and learnt from."""
