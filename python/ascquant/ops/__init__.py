"""One module for each operator: its checks and its public function."""
