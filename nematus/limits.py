"""How large an input may be. Past a limit comes a refusal that names the file and the line."""

LINE_CHARACTERS = 1_000_000  # in a line of any text file
ALIGNMENT_CHARACTERS = 50_000_000  # in a line of an alignment file, which may be a whole matrix
SENTENCE_TOKENS = 5_000  # in a sentence that a model translates or scores
WIDEST_BEAM = 1_000
BAG_MEMBERS = 10_000  # in one factor of one token
CONFIG_BYTES = 16 << 20  # a config or progress file
DICTIONARY_BYTES = 1 << 30  # a dictionary, or a pipeline, which holds the casing of each word
DICTIONARY_ID = 100_000_000
