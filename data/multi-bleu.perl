#!/usr/bin/env perl
# BLEU of tokenised text.
use FindBin qw($RealBin);
exec "/bin/sh", "$RealBin/run_command.sh", "multi_bleu", @ARGV or die "cannot run /bin/sh: $!\n";
