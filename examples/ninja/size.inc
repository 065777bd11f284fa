.set SIZE, 16
