"""A table's structure: profiles, embeddings, clusters, maps, scales, factors and networks."""
