# Everything that builds and tests wafersim, for users without root. docs/install.md gives the commands.
name: wafersim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=16
  - gxx_linux-64=16
  - cmake>=4.4
  - ninja
  - openmpi>=5
  - tbb-devel
  - hdf5=2.*=nompi*
  - zlib
  - libdeflate
  - libarchive
  - fmt>=12
  - cli11>=2.7
  - tomlplusplus
  - nlohmann_json
  - xxhash
  - fast_float
  - eigen>=5
  - metis
  - isl
  # The C and Brook front end
  - clang=14
  - llvmdev=14
  # Tests and benchmarks
  - gtest
  - gmock
  - benchmark
  - pytest
  - numpy
  - h5py
  - xarray
  - h5netcdf
