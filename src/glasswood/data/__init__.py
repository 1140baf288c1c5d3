"""Tables in: files, column kinds, one encoding to arrays, folds."""
