"""YAML in, a frozen and validated rubric out."""
