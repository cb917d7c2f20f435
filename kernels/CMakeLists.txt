wafersim_layer(kernels PUBLIC wafersim::mapping PRIVATE TBB::tbb $<BUILD_INTERFACE:Eigen3::Eigen>)

# Only the host's own SpMV, SpTRSV and CG use Eigen and OpenMP. The engine links OpenMP's library.
set_source_files_properties(host/timing.cpp PROPERTIES COMPILE_OPTIONS "${OpenMP_CXX_FLAGS}")
