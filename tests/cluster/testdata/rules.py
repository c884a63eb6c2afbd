def prize(action, lit):
    return float(action == lit)
