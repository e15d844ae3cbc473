"""TrackSSM in torch, with its data and training loop."""
