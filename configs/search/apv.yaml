name: apv
