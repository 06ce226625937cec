name: einstein
