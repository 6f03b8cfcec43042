"""What runs in the child processes. Only this package imports llama.cpp."""
