name: puct
