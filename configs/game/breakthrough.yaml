name: breakthrough
