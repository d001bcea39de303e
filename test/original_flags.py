"""Every flag of the original's master branch (49d0508), as its own parsers declare them.

Each line has a flag's spellings, its default, and what follows it in an example. The lines stand
under the test of their effect. A default of `-` is none, and `!` means that the flag is required.
"""

from typing import NamedTuple

TRAIN = """
integration/test_flag_effects.py::test_sides_vocabularies_and_validation_batches
    --source_dataset | - | x
    --target_dataset | - | x
    --dictionaries | ! | x y
    --model --saveto | model | x
    --embedding_size --dim_word | 512 | 8
    --source_vocab_sizes --n_words_src | - | 8 9
    --target_vocab_size --n_words | -1 | 8
    --valid_source_dataset | - | x
    --valid_target_dataset | - | x
    --valid_batch_size | 80 | 8
    --valid_token_batch_size | 0 | 8
parity/test_parity.py::test_ten_training_losses
    --reload | - | x
    --model_type | rnn | transformer
    --state_size --dim | 1000 | 8
    --factors | 1 | 2
    --dim_per_factor | - | 8 9
    --tie_encoder_decoder_embeddings | False |
    --tie_decoder_embeddings | False |
    --output_hidden_activation | tanh | prelu
    --softmax_mixture_size | 1 | 2
    --layer_normalisation_type --layer_normalization_type | layernorm | rmsnorm
    --rnn_enc_depth --enc_depth | 1 | 2
    --rnn_enc_transition_depth --enc_recurrence_transition_depth | 1 | 2
    --rnn_dec_depth --dec_depth | 1 | 2
    --rnn_dec_base_transition_depth --dec_base_recurrence_transition_depth | 2 | 3
    --rnn_dec_high_transition_depth --dec_high_recurrence_transition_depth | 1 | 2
    --rnn_dec_deep_context --dec_deep_context | False |
    --rnn_layer_normalisation --use_layer_norm --layer_normalisation | False |
    --rnn_lexical_model --lexical_model | False |
    --transformer_enc_depth | 6 | 2
    --transformer_dec_depth | 6 | 2
    --transformer_ffn_hidden_size | 2048 | 8
    --transformer_num_heads | 8 | 2
    --learning_rate --lrate | 0.0001 | 0.5
    --finish_after | 10000000 | 8
    --disp_freq --dispFreq | 1000 | 8
unit/test_model.py::test_dropout_depends_on_the_seed_alone_and_only_in_training
    --rnn_dropout_embedding --dropout_embedding | 0 | 0.5
    --rnn_dropout_hidden --dropout_hidden | 0 | 0.5
    --rnn_dropout_source --dropout_source | 0 | 0.5
    --rnn_dropout_target --dropout_target | 0 | 0.5
    --transformer_dropout_embeddings | 0.1 | 0.5
    --transformer_dropout_residual | 0.1 | 0.5
    --transformer_dropout_relu | 0.1 | 0.5
    --transformer_dropout_attn | 0.1 | 0.5
    --transformer_drophead | 0 | 0.5
unit/test_options.py::test_bare_flags_of_old_recipes
    --rnn_use_dropout --use_dropout | False |
integration/test_train_data.py::test_dropped_pairs_are_counted_in_validation_too
    --datasets | - | x y
    --valid_datasets | - | x y
    --maxlen | 100 | 8
integration/test_train_data.py::test_the_flags_that_shape_batches
    --batch_size | 80 | 8
    --token_batch_size | 0 | 8
    --maxibatch_size | 20 | 8
    --no_sort_by_length | True |
    --no_shuffle | True |
integration/test_train_data.py::test_a_corpus_in_memory_needs_no_file
    --keep_train_set_in_memory | False |
integration/test_train.py::test_going_back_and_fine_tuning_in_place_lose_nothing
    --save_freq --saveFreq | 30000 | 8
    --no_reload_training_progress | True |
integration/test_train.py::test_a_resumed_run_equals_an_unbroken_one
    --max_epochs | 5000 | 8
integration/test_train.py::test_patience_keeps_the_best_model_and_samples_show
    --valid_freq --validFreq | 10000 | 8
    --patience | 10 | 8
    --sample_freq --sampleFreq | 10000 | 8
    --beam_freq --beamFreq | 10000 | 8
    --n_best | False |
integration/test_train_hooks.py::test_summaries
    --summary_dir | - | x
    --summary_freq --summaryFreq | 0 | 8
integration/test_train_hooks.py::test_preprocessing_rewrites_the_corpus_for_each_epoch
    --preprocess_script | - | x
integration/test_train_hooks.py::test_token_probabilities_answer_each_line_and_train_nothing
    --print_per_token_pro | - | x
integration/test_train_hooks.py::test_the_script_gets_translations_as_the_flags_ask
    --valid_bleu_source_dataset | - | x
    --valid_script | - | x
    --beam_size | 12 | 8
    --normalization_alpha | 0 | 0.5
    --translation_maxlen | 200 | 8
integration/test_flag_effects.py::test_validation_samples_for_a_script_in_the_working_folder
    --translation_strategy | beam_search | sampling
    --sampling_temperature | 1 | 0.5
unit/test_update.py::test_per_token_cross_entropy_is_a_mean_over_words
    --loss_function | cross-entropy | per-token-cross-entropy
unit/test_update.py::test_l2_is_scaled_and_clipped_with_the_rest
    --decay_c | 0 | 0.5
    --clip_c | 1 | 0.5
unit/test_update.py::test_map_l2_pulls_towards_the_prior
    --map_decay_c | 0 | 0.5
    --prior_model | - | x
unit/test_update.py::test_label_smoothing
    --label_smoothing | 0 | 0.5
unit/test_update.py::test_smoothed_weights_are_a_true_average_from_the_start
    --exponential_smoothing | 0 | 0.1
unit/test_update.py::test_optimisers_follow_their_equations
    --optimizer | adam | adam
    --adam_beta1 | 0.9 | 0.5
    --adam_beta2 | 0.999 | 0.5
    --adam_epsilon | 1e-08 | 0.5
unit/test_update.py::test_the_schedules
    --learning_schedule | constant | warmup-plateau-decay
    --warmup_steps | 8000 | 8
    --plateau_steps | 0 | 8
unit/test_update.py::test_sub_batches_count_by_their_words
    --max_sentences_per_device | 0 | 8
    --max_tokens_per_device | 0 | 8
    --gradient_aggregation_steps | 1 | 8
unit/test_minimum_risk.py::test_the_expected_risk_and_its_gradient
    --mrt_alpha | 0.005 | 0.5
    --mrt_ml_mix | 0 | 0.5
unit/test_minimum_risk.py::test_the_beam_gives_distinct_candidates_and_makes_room_for_the_reference
    --mrt_reference | False |
    --samplesN | 100 | 8
unit/test_minimum_risk.py::test_interpolated_metrics
    --mrt_loss | SENTENCEBLEU n=4 | CHRF
unit/test_minimum_risk.py::test_samples_depend_on_the_seed_and_the_update_alone
    --sample_way | beam_search | randomly_sample
unit/test_minimum_risk.py::test_the_length_of_candidates
    --max_len_a | 1.5 | 0.5
    --max_len_b | 5 | 8
unit/test_minimum_risk.py::test_sentences_searched_at_once
    --max_sentences_of_sampling | 0 | 8
"""

TRANSLATE = """
integration/test_flag_effects.py::test_verbose_logs_the_models_options
    -v --verbose | False |
integration/test_ensembles.py::test_mixed_architectures_add_their_log_probabilities
    -m --models | ! | x y
integration/test_translate.py::test_a_long_paragraph_has_a_batch_to_itself
    -b --minibatch_size | 80 | 8
integration/test_translate.py::test_a_pipe_is_answered_as_it_comes_whatever_the_locale
    --maxibatch_size | 20 | 8
integration/test_translate.py::test_a_file_can_be_its_own_output_and_cuts_are_reported
    -i --input | - | x
    -o --output | - | x
    --translation_maxlen | 200 | 8
parity/test_parity.py::test_n_best_lists
    -k --beam_size | 5 | 8
    -n --normalization_alpha | 0 | 0.5
    --n_best --n-best | False |
integration/test_sampling.py::test_a_seeded_sample_depends_on_neither_batching_nor_neighbours
    --translation_strategy | beam_search | sampling
integration/test_flag_effects.py::test_validation_samples_for_a_script_in_the_working_folder
    --sampling_temperature | 1 | 0.5
"""

SCORE = """
integration/test_translate.py::test_the_scorer_agrees_with_the_decoder
    -v --verbose | False |
    -n --normalization_alpha | 0 | 0.5
integration/test_scoring.py::test_each_model_has_its_column_whatever_its_vocabulary
    -m --models | ! | x y
    -s --source | ! | x
    -t --target | ! | x
    -o --output | - | x
integration/test_flag_effects.py::test_the_batch_size_of_scoring
    -b --minibatch_size | 80 | 8
"""

RESCORE = """
integration/test_scoring.py::test_costs_leave_label_smoothing_out
    -m --models | ! | x y
    -s --source | ! | x
    -i --input | - | x
    -n --normalization_alpha | 0 | 0.5
integration/test_scoring.py::test_rescoring_a_list_in_any_order_from_a_pipe
    -v --verbose | False |
    -o --output | - | x
integration/test_flag_effects.py::test_the_batch_size_of_scoring
    -b --minibatch_size | 80 | 8
"""

# The one default that is not the original's is that of --host, which was 0.0.0.0.
SERVER = """
system/test_server.py::test_an_ensemble_with_tight_limits_finishes_its_requests_on_sigterm
    -v --verbose | False |
    --host | 127.0.0.1 | localhost
system/test_server.py::test_status_and_no_other_pages
    -m --models | ! | x y
system/test_server.py::test_a_port_in_use_and_an_unknown_style
    --port | 8080 | 8
    --style | Nematus | Nematus
system/test_server.py::test_threads_processes_and_the_batch_size
    -b --minibatch_size | 80 | 8
    --threads | 4 | 8
    -p --num_processes | 1 | 8
"""


class Flag(NamedTuple):
    spellings: list[str]
    default: str
    example: list[str]
    test: str


def flags_of(table):
    for line in table.strip().splitlines():
        if "::" in line:
            test = line
        else:
            spellings, default, example = line.split("|")
            yield Flag(spellings.split(), default.strip(), example.split(), test)
