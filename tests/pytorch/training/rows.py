"""Writes a step and a micro-batch into the size of a batch, and reads them back from an op."""

STEPS = 6
OVERFLOWING_STEPS = (0, 2, 3)
FEWEST_ROWS = 1000


def rows_of(step, micro_batch):
    """`micro_batch` is 0 for a batch that has none, or several."""
    return FEWEST_ROWS + 10 * step + micro_batch


def batch_of(op):
    """The step and micro-batch of the batch that this op works on, or None."""
    sizes = (size for operand in op["operands"] for size in operand["sizes"])
    rows = next((size for size in sizes if FEWEST_ROWS <= size < rows_of(STEPS, 0)), None)
    return rows and divmod(rows - FEWEST_ROWS, 10)
