# Networks train on the first visible GPU (choose it with CUDA_VISIBLE_DEVICES); all else stays on the CPU.
resources:
  # Jobs that share the GPU at once, each taking only the memory it uses. The full VGG16 counts as four.
  # Four suit a 16 GB card; raise it with `--resources gpu_jobs=16` on a large one.
  gpu_jobs: 4
scheduler: greedy
rerun-incomplete: true
