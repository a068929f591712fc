"""Models of word meaning in context: one file a method, behind `base.Model`."""
