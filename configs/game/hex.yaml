name: hex
