"""Finding the program in a reply. Take three blocks, and tests that call `area`:

import math    |    def area(r): return math.pi * r * r    |    print(area(2))

pieces.py   lists the code in the reply, fenced or not: all three
choose.py   takes the last that defines `area`, and adds the import that it lacks
"""
