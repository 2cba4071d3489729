"""The criteria that need only the text. Each gives a difficulty for each sentence of one side: higher is harder."""

# Given as `module:function`, so that the settings can list the names without importing NumPy.
TEXT_CRITERIA = {
    "length": "sgcl.curriculum.criteria.length:length",
    "rarity": "sgcl.curriculum.criteria.rarity:rarity",
    "norm": "sgcl.curriculum.criteria.norm:norm",
    "cross-entropy": "sgcl.curriculum.criteria.cross_entropy:cross_entropy",
}
