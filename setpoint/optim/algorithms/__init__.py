"""One optimizer a module. Each is a function of an evaluator, a generator and its options."""
