name: solitaire
