exec >>"logs/$name.log" 2>&1
task=${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
if ((${SLURM_NTASKS:-1} > 1)); then
  first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
  command+=(--coordinator "$first:$((20000 + SLURM_JOB_ID % 10000))" --hosts "$SLURM_NTASKS")
fi

# Slurm warns this script before the time limit. The job then saves, and goes back into the queue.
out_of_time=
trap 'out_of_time=1; scancel --signal=TERM "$task"' USR1
srun --kill-on-bad-exit=1 "${command[@]}" &
step=$!
wait "$step"
status=$?
if [[ $out_of_time ]]; then
  wait "$step"
  status=$?
  if ((status != 0 && ${SLURM_RESTART_COUNT:-0} < most_requeues)); then
    echo "Out of time; back into the queue"
    scontrol requeue "$task"
  fi
fi
exit "$status"
