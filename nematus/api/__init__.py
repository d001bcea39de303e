"""What `import nematus` offers: translating, preparing, training and scoring from Python."""
