"""What a number may mean."""

from decimal import Decimal

# What is no quantity is a string, such as the code 007, whose zeros count.
Value = Decimal | str
# One way to read a number: 5:30 pm is (5, 30), and it is (17, 30).
Reading = tuple[Value, ...]
