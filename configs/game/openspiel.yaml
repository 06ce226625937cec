name: openspiel
