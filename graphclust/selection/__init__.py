"""Whatever refits methods: sweeps, stability and comparisons."""
