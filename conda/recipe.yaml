# Built by scripts/build-conda, which gives it the version.

package:
  name: assay-tensor
  version: ${{ env.get("ASSAY_VERSION") }}

source:
  path: ..

build:
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2
      -DASSAY_TESTS=OFF -DTorch_DIR=$PREFIX/share/cmake/Torch
    - cmake --build build --target assay --parallel $CPU_COUNT
    - cmake --install build --prefix $PREFIX --component program
    - cmake --install build --prefix $PREFIX --component libtorch
    - $PYTHON -m pip install --no-deps --no-build-isolation ./python

requirements:
  build: [gcc_linux-64 12.*, gxx_linux-64 12.*, sysroot_linux-64 2.34.*, cmake >=3.25, ninja, pkg-config]
  host:
    - cereal
    - cli11
    - dlpack
    - eigen 3.4.*
    - fmt
    - libsqlite
    - libtorch ==2.14.1 cpu*
    - libzip
    - mimalloc
    - mpfr
    - nlohmann_json
    - pip
    - python 3.13.*
    - rapidcheck
    - setuptools
    - tomlplusplus
    - zlib
  run: [python, numpy >=1.24, cloudpickle >=2, rapidcheck]

tests:
  - script:
      - assay fuzz --backend torch --ops neg --dtypes f32 --cases 50
      - assay fuzz --backend numpy --ops neg --dtypes f32 --cases 50 --oracle none
  - python:
      imports: [assay]

about:
  summary: Tells whether a tensor library, a kernel, a model or a gradient is right
