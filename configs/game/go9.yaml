name: go
size: 9
