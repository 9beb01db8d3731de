"""Other programs' ways into the kernel: Gymnasium environments and SimPy processes."""
