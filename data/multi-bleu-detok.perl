#!/usr/bin/env perl
# BLEU of plain text.
use FindBin qw($RealBin);
exec "/bin/sh", "$RealBin/run_command.sh", "multi_bleu_detok", @ARGV or die "cannot run /bin/sh: $!\n";
