"""Networks for dating: pretrained backbones, and the models and objectives of Chen et al."""
