"""Words to subwords and to fairseq's binarized data, and back."""
