"""The local web app in which a scholar reviews a run."""
