"""The shipped networks, installed as `azero.pretrained`."""
