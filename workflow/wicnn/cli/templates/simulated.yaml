# A small study on simulated recordings. Run it in the folder above with `wicnn run --cores 2`,
# then open results/report/index.html. Its figures describe the simulator, not a real machine.
seeds: 2

datasets:
  example:
    simulator: {rig: rig, labels: [normal, inner_0.4, outer_0.4], rpms: [1800], bearings_per_class: 3, seconds: 6}

  # For your own recordings, `wicnn init NEW_STUDY --recordings FOLDER` drafts all this.
  # mine:
  #   manifest: datasets/mine.csv  # a row per recording: file, label, and if known bearing_id and rpm
  #   sample_rate_hz: 20000        # for files that do not state it
  #   bearing: 6205

experiments:
  example:
    dataset: example
    methods: [spectrum_linear, order_net]  # slower: cnn, wi_cnn, asr_wi_cnn, wdcnn
    split: auto  # holds out whole bearings if it can, else whole recordings, else the end of each
