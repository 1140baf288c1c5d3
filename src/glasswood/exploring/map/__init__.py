"""`map`: a Mapper graph, and the test of models fitted within its nodes."""
