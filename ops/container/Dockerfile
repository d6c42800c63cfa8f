# From the repository's root:
#   docker build -f ops/container/Dockerfile -t polyvote:cpu .
#   docker build -f ops/container/Dockerfile -t polyvote:cuda --target cuda .

# The full image has a compiler, for any dependency with no wheel for the platform.
FROM python:3.11-bookworm AS build
COPY . /source
RUN python -m venv /opt/polyvote \
 && /opt/polyvote/bin/pip install --no-cache-dir -c /source/constraints.txt /source

# CTranslate2's wheel loads cuBLAS 12 and the host's driver, and needs nothing else of CUDA.
FROM python:3.11-slim-bookworm AS cublas
RUN pip install --no-cache-dir --no-deps --target /opt/cuda nvidia-cublas-cu12==12.8.4.1

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --uid 10001 --user-group --no-create-home polyvote \
 && install -d -o polyvote -g polyvote /models /ecosystem
COPY --from=build /opt/polyvote /opt/polyvote
ENV PATH=/opt/polyvote/bin:$PATH
ENV POLYVOTE_CACHE=/models
ENV HF_HOME=/models/huggingface
# A number, so that Kubernetes can tell that it is not root.
USER 10001
VOLUME /models
# Mount the folder that holds polyvote.toml here.
WORKDIR /ecosystem
EXPOSE 9464
ENTRYPOINT ["polyvote"]
CMD ["up", "--metrics-host=0.0.0.0", "--metrics-port=9464"]

FROM runtime AS cuda
COPY --from=cublas /opt/cuda /opt/cuda
# Some clusters mount the driver in the second folder.
ENV LD_LIBRARY_PATH=/opt/cuda/nvidia/cublas/lib:/usr/local/nvidia/lib64
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# The wheel has no machine code for H100s and later cards. The driver, 570 or later, compiles it at
# the first decode and keeps it here, since this user has no home and the root may be read-only.
ENV CUDA_CACHE_PATH=/models/cuda

# Last, so that it is the default.
FROM runtime AS cpu
