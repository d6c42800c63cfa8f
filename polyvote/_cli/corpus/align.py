"""`polyvote corpus align`."""

import logging
from argparse import Namespace
from functools import partial

from polyvote._cli.corpus.running import keep_apart, languages_of
from polyvote._corpus import alignment
from polyvote._corpus.documents import document_pairs, read_sentences
from polyvote._corpus.encoder import Encoder
from polyvote._corpus.tsv import row
from polyvote._output.files import output_to
from polyvote._output.progress import progress, tracked

_log = logging.getLogger("polyvote")


def run(arguments: Namespace) -> int:
    languages = languages_of(arguments)
    documents = document_pairs(arguments.source_path, arguments.target_path, languages)
    keep_apart([path for paths in documents for path in paths], [arguments.output])
    read = partial(read_sentences, by_line=arguments.lines, limit=alignment.MOST_SENTENCES)
    pairs = 0
    with output_to(arguments.output) as output:
        # Reading is quick, and finds a bad file before hours of aligning would.
        unread = tracked(documents, "Reading documents", len(documents))
        sizes = [list(map(len, map(read, paths, languages))) for paths in unread]
        totals = list(map(sum, zip(*sizes, strict=True)))
        encoder, threshold = Encoder(arguments.encoder), arguments.threshold
        with progress("Aligning sentences", sum(totals), beside=output) as advance:
            for paths in documents:
                source, target = map(read, paths, languages)
                for pair in alignment.align(source, target, languages, encoder, threshold, advance):
                    output.write(row(pair.source, pair.target, f"{pair.score:.3f}"))
                    pairs += 1
    _log.info("made %d pairs from %d and %d sentences", pairs, *totals)
    return 0
