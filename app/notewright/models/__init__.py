"""Model providers and embeddings."""
