def with_tax(cents):
    return cents * 12 // 10
