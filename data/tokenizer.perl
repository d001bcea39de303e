#!/usr/bin/env perl
# Tokenise text by the rules of Moses.
use FindBin qw($RealBin);
exec "/bin/sh", "$RealBin/run_command.sh", "tokenizer", @ARGV or die "cannot run /bin/sh: $!\n";
