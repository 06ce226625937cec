name: go
