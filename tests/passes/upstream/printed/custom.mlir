#map = affine_map<(d0, d1, d2) -> (d2, d0)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d2)>
#map4 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d1)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d3, d2)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d1, d2)>
#map10 = affine_map<(d0, d1) -> (d0, d1)>
#map11 = affine_map<(d0, d1) -> (d0)>
#map12 = affine_map<(d0, d1) -> ((d0 * 3 + d1) floordiv 4, (d0 * 3 + d1) mod 4)>
#map13 = affine_map<(d0, d1) -> (d0 + d1)>
#map14 = affine_map<(d0) -> (d0)>
#map15 = affine_map<()[s0] -> (s0 mod 3)>
#map16 = affine_map<(d0) -> (d0 - 1, 0)>
#map17 = affine_map<(d0)[s0] -> (d0 + s0, 4)>
#map18 = affine_map<(d0)[s0] -> (d0 floordiv 3 + (s0 ceildiv 4) * 100 + (-d0) mod 7)>
#map19 = affine_map<(d0)[s0] -> (d0, s0, 2)>
#map20 = affine_map<(d0)[s0] -> (d0, s0 * 2)>
#set = affine_set<(d0, d1) : (d0 + d1 - 2 >= 0, (d0 - d1) mod 2 == 0)>
#set1 = affine_set<(d0) : (d0 - 5 >= 0)>
module {
  func.func @matmul_with_maps(%arg0: tensor<3x3xf32>, %arg1: tensor<3x3xf32>, %arg2: tensor<3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
    %0 = linalg.matmul indexing_maps = [#map, #map1, #map2] ins(%arg0, %arg1 : tensor<3x3xf32>, tensor<3x3xf32>) outs(%arg0 : tensor<3x3xf32>) -> tensor<3x3xf32>
    %1 = linalg.matmul indexing_maps = [#map3, #map4, #map2] ins(%arg2, %0 : tensor<3xf32>, tensor<3x3xf32>) outs(%arg1 : tensor<3x3xf32>) -> tensor<3x3xf32>
    return %0, %1 : tensor<3x3xf32>, tensor<3x3xf32>
  }
  func.func @batches_with_maps(%arg0: tensor<2x3x3xf32>, %arg1: tensor<3x3xf32>) -> (tensor<2x3x3xf32>, tensor<3x3xf32>) {
    %0 = linalg.batch_matmul indexing_maps = [#map5, #map6, #map7] ins(%arg0, %arg1 : tensor<2x3x3xf32>, tensor<3x3xf32>) outs(%arg0 : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    %1 = linalg.batch_reduce_matmul indexing_maps = [#map5, #map8, #map9] ins(%arg0, %0 : tensor<2x3x3xf32>, tensor<2x3x3xf32>) outs(%arg1 : tensor<3x3xf32>) -> tensor<3x3xf32>
    return %0, %1 : tensor<2x3x3xf32>, tensor<3x3xf32>
  }
  func.func @contract(%arg0: tensor<3x4xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.contract indexing_maps = [#map10, #map10, #map11] ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @mixed_elements(%arg0: tensor<3x4xi8>, %arg1: tensor<4x3xi32>, %arg2: tensor<3x3xf32>, %arg3: tensor<3x3xf64>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf64>) {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<3x4xi8>, tensor<4x3xi32>) outs(%arg2 : tensor<3x3xf32>) -> tensor<3x3xf32>
    %1 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0, %arg1 : tensor<3x4xi8>, tensor<4x3xi32>) outs(%arg2 : tensor<3x3xf32>) -> tensor<3x3xf32>
    %2 = linalg.matmul ins(%arg2, %arg3 : tensor<3x3xf32>, tensor<3x3xf64>) outs(%arg3 : tensor<3x3xf64>) -> tensor<3x3xf64>
    return %0, %1, %2 : tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf64>
  }
  func.func @narrow_products(%arg0: tensor<3x3xi8>, %arg1: tensor<3x3xi1>, %arg2: tensor<3x3xf32>) -> (tensor<3x3xi8>, tensor<3x3xi1>, tensor<3x3xf32>) {
    %0 = linalg.matmul ins(%arg0, %arg0 : tensor<3x3xi8>, tensor<3x3xi8>) outs(%arg0 : tensor<3x3xi8>) -> tensor<3x3xi8>
    %1 = linalg.matmul ins(%arg1, %arg1 : tensor<3x3xi1>, tensor<3x3xi1>) outs(%arg1 : tensor<3x3xi1>) -> tensor<3x3xi1>
    %2 = linalg.copy ins(%arg1 : tensor<3x3xi1>) outs(%arg2 : tensor<3x3xf32>) -> tensor<3x3xf32>
    return %0, %1, %2 : tensor<3x3xi8>, tensor<3x3xi1>, tensor<3x3xf32>
  }
  func.func @mixed_pooling(%arg0: tensor<1x1x3x3xi32>, %arg1: tensor<2x2xf64>, %arg2: tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32> {
    %0 = linalg.pooling_nchw_max ins(%arg0, %arg1 : tensor<1x1x3x3xi32>, tensor<2x2xf64>) outs(%arg2 : tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>
    return %0 : tensor<1x1x2x2xf32>
  }
  func.func @fills(%arg0: tensor<3x4xf32>, %arg1: f64, %arg2: i32) -> (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) {
    %0 = linalg.fill ins(%arg1 : f64) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    %1 = linalg.fill ins(%arg2 : i32) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    %cst = arith.constant 9.000000e+00 : f64
    %2 = linalg.fill_rng_2d ins(%arg1, %cst, %arg2 : f64, f64, i32) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    return %0, %1, %2 : tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>
  }
  func.func @elementwise(%arg0: tensor<3x4xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3x4xi1>) -> tensor<3x4xf32> {
    %0 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> indexing_maps = [#map11, #map10, #map10] ins(%arg1, %arg0 : tensor<3xf32>, tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    %1 = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%0 : tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    %2 = linalg.elementwise kind=#linalg.elementwise_kind<select> ins(%arg2, %0, %1 : tensor<3x4xi1>, tensor<3x4xf32>, tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    return %2 : tensor<3x4xf32>
  }
  func.func @map(%arg0: tensor<3x4xf32>, %arg1: tensor<3x4xf32>, %arg2: f32) -> tensor<3x4xf32> {
    %mapped = linalg.map { arith.subf {fastmath = #arith.fastmath<nsz>} } ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>)
    %mapped_0 = linalg.map { math.exp } ins(%mapped : tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>)
    %mapped_1 = linalg.map ins(%mapped_0, %arg1 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>)
      (%in: f32, %in_2: f32) {
        %0 = arith.mulf %in, %arg2 : f32
        %1 = arith.divf %in_2, %0 : f32
        linalg.yield %1 : f32
      }
    return %mapped_1 : tensor<3x4xf32>
  }
  func.func @map_of_nothing(%arg0: tensor<2x3xindex>) -> tensor<2x3xindex> {
    %mapped = linalg.map outs(%arg0 : tensor<2x3xindex>)
      () {
        %0 = linalg.index 1 : index
        linalg.yield %0 : index
      }
    return %mapped : tensor<2x3xindex>
  }
  func.func @short_reduce(%arg0: tensor<3x4xf32>, %arg1: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
    %reduced = linalg.reduce { arith.subf } ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<3xf32>) dimensions = [1] 
    %reduced_0 = linalg.reduce { arith.mulf } ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<3xf32>) dimensions = [1] 
    %reduced_1 = linalg.reduce { arith.maxnumf } ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<3xf32>) dimensions = [1] 
    return %reduced, %reduced_0, %reduced_1 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
  }
  func.func @reduce_of_two(%arg0: tensor<3x4xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
    %reduced:2 = linalg.reduce ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%arg2, %arg2 : tensor<3xf32>, tensor<3xf32>) dimensions = [1] 
      (%in: f32, %in_0: f32, %init: f32, %init_1: f32) {
        %0 = arith.cmpf ogt, %in, %init : f32
        %1 = arith.select %0, %in, %init : f32
        %2 = arith.select %0, %in_0, %init_1 : f32
        linalg.yield %1, %2 : f32, f32
      }
    return %reduced#0, %reduced#1 : tensor<3xf32>, tensor<3xf32>
  }
  func.func @softmax(%arg0: tensor<3x4xf32>) -> tensor<3x4xf32> {
    %0 = linalg.softmax dimension(0) ins(%arg0 : tensor<3x4xf32>) outs(%arg0 : tensor<3x4xf32>) -> tensor<3x4xf32>
    return %0 : tensor<3x4xf32>
  }
  func.func @transpose_and_broadcast(%arg0: tensor<3x4xf32>, %arg1: tensor<3x2x4xf32>, %arg2: tensor<4x3x2xf32>) -> tensor<4x3x2xf32> {
    %broadcasted = linalg.broadcast ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<3x2x4xf32>) dimensions = [1] 
    %transposed = linalg.transpose ins(%broadcasted : tensor<3x2x4xf32>) outs(%arg2 : tensor<4x3x2xf32>) permutation = [2, 0, 1] 
    return %transposed : tensor<4x3x2xf32>
  }
  func.func @pack(%arg0: tensor<3x4xf32>, %arg1: f32, %arg2: tensor<1x2x4x2xf32>) -> (tensor<1x2x4x2xf32>, tensor<3x4xf32>) {
    %pack = linalg.pack %arg0 padding_value(%arg1 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %arg2 : tensor<3x4xf32> -> tensor<1x2x4x2xf32>
    %unpack = linalg.unpack %arg2 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %arg0 : tensor<1x2x4x2xf32> -> tensor<3x4xf32>
    return %pack, %unpack : tensor<1x2x4x2xf32>, tensor<3x4xf32>
  }
  func.func @maps_that_divide(%arg0: tensor<3x4xf32>, %arg1: tensor<4x3xf32>) -> tensor<4x3xf32> {
    %0 = linalg.generic {doc = "reshape", indexing_maps = [#map12, #map10], iterator_types = ["parallel", "parallel"], library_call = "none"} ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<4x3xf32>) attrs =  {note = 1 : i64} {
    ^bb0(%in: f32, %out: f32):
      %1 = arith.mulf %in, %out : f32
      linalg.yield %1 : f32
    } -> tensor<4x3xf32>
    return %0 : tensor<4x3xf32>
  }
  func.func @overlapping_outputs(%arg0: tensor<3x4xf32>, %arg1: tensor<6xf32>) -> tensor<6xf32> {
    %0 = linalg.generic {indexing_maps = [#map10, #map13], iterator_types = ["reduction", "reduction"]} ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = arith.addf %in, %out : f32
      linalg.yield %1 : f32
    } -> tensor<6xf32>
    return %0 : tensor<6xf32>
  }
  func.func @branch_in_a_body(%arg0: tensor<3xf32>, %arg1: tensor<5xf32>) -> tensor<5xf32> {
    %0 = linalg.generic {indexing_maps = [#map14], iterator_types = ["parallel"]} outs(%arg1 : tensor<5xf32>) {
    ^bb0(%out: f32):
      %1 = linalg.index 0 : index
      %c3 = arith.constant 3 : index
      %2 = arith.cmpi ult, %1, %c3 : index
      %3 = scf.if %2 -> (f32) {
        %extracted = tensor.extract %arg0[%1] : tensor<3xf32>
        scf.yield %extracted : f32
      } else {
        scf.yield %out : f32
      }
      linalg.yield %3 : f32
    } -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
  func.func private @cube(%arg0: f32) -> f32 {
    %0 = arith.mulf %arg0, %arg0 : f32
    %1 = arith.mulf %0, %arg0 : f32
    return %1 : f32
  }
  func.func @checked_lookup(%arg0: tensor<3xf32>, %arg1: tensor<5xi32>, %arg2: tensor<5xf32>) -> tensor<5xf32> {
    %c0 = arith.constant 0 : index
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg1 : tensor<5xi32>) outs(%arg2 : tensor<5xf32>) {
    ^bb0(%in: i32, %out: f32):
      %dim = tensor.dim %arg0, %c0 : tensor<3xf32>
      %1 = arith.index_castui %in : i32 to index
      %2 = affine.apply #map15()[%1]
      %3 = arith.cmpi slt, %2, %dim : index
      cf.assert %3, "out of range"
      %extracted = tensor.extract %arg0[%2] : tensor<3xf32>
      %4 = func.call @cube(%extracted) : (f32) -> f32
      linalg.yield %4 : f32
    } -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
  func.func @two_results(%arg0: tensor<3x4xf32>, %arg1: tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>) {
    %0:2 = linalg.generic {indexing_maps = [#map10, #map11], iterator_types = ["parallel", "reduction"]} outs(%arg0, %arg1 : tensor<3x4xf32>, tensor<3xf32>) {
    ^bb0(%out: f32, %out_0: f32):
      %1 = arith.addf %out, %out_0 : f32
      linalg.yield %1, %1 : f32, f32
    } -> (tensor<3x4xf32>, tensor<3xf32>)
    return %0#0, %0#1 : tensor<3x4xf32>, tensor<3xf32>
  }
  func.func @signed_zeros() -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) {
    %cst = arith.constant dense<[0.000000e+00, -0.000000e+00, -0.000000e+00, -1.000000e+00]> : tensor<4xf32>
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<4xf32>
    %0 = linalg.add ins(%cst, %cst_0 : tensor<4xf32>, tensor<4xf32>) outs(%cst : tensor<4xf32>) -> tensor<4xf32>
    %1 = linalg.max ins(%cst_0, %cst : tensor<4xf32>, tensor<4xf32>) outs(%cst : tensor<4xf32>) -> tensor<4xf32>
    %cst_1 = arith.constant dense<[[0.000000e+00, -0.000000e+00], [-0.000000e+00, 0.000000e+00]]> : tensor<2x2xf32>
    %cst_2 = arith.constant dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>
    %reduced = linalg.reduce { arith.maximumf } ins(%cst_1 : tensor<2x2xf32>) outs(%cst_2 : tensor<2xf32>) dimensions = [1] 
    %reduced_3 = linalg.reduce { arith.minimumf } ins(%cst_1 : tensor<2x2xf32>) outs(%cst_2 : tensor<2xf32>) dimensions = [1] 
    return %0, %1, %reduced, %reduced_3 : tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>
  }
  func.func @generate(%arg0: tensor<3x4xf32>) -> tensor<?x2xf32> {
    %rank = tensor.rank %arg0 : tensor<3x4xf32>
    %generated = tensor.generate %rank {
    ^bb0(%arg1: index, %arg2: index):
      %0 = arith.addi %arg1, %arg2 overflow<nsw> : index
      %extracted = tensor.extract %arg0[%0, %arg1] : tensor<3x4xf32>
      tensor.yield %extracted : f32
    } : tensor<?x2xf32>
    return %generated : tensor<?x2xf32>
  }
  func.func @generate_with_a_loop(%arg0: f32) -> tensor<3xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %generated = tensor.generate  {
    ^bb0(%arg1: index):
      %0 = scf.for %arg2 = %c0 to %arg1 step %c1 iter_args(%arg3 = %arg0) -> (f32) {
        %1 = arith.mulf %arg3, %arg0 : f32
        scf.yield %1 : f32
      }
      tensor.yield %0 : f32
    } : tensor<3xf32>
    return %generated : tensor<3xf32>
  }
  func.func @pad_by_position(%arg0: tensor<3xf32>) -> tensor<?xf32> {
    %c2 = arith.constant 2 : index
    %padded = tensor.pad %arg0 nofold low[%c2] high[1] {
    ^bb0(%arg1: index):
      %0 = arith.index_cast %arg1 : index to i32
      %1 = arith.sitofp %0 : i32 to f32
      tensor.yield %1 : f32
    } : tensor<3xf32> to tensor<?xf32>
    return %padded : tensor<?xf32>
  }
  func.func @shapes(%arg0: tensor<3x4xf32>, %arg1: f32) -> (tensor<4x3xf32>, tensor<?x2xf32>, tensor<?xf32>) {
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %cst = arith.constant dense<[4, 3]> : tensor<2xindex>
    %reshape = tensor.reshape %arg0(%cst) : (tensor<3x4xf32>, tensor<2xindex>) -> tensor<4x3xf32>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
    %cast = tensor.cast %collapsed : tensor<12xf32> to tensor<?xf32>
    %expanded = tensor.expand_shape %cast [[0, 1]] output_shape [%c6, 2] : tensor<?xf32> into tensor<?x2xf32>
    %extracted_slice = tensor.extract_slice %arg0[%c2, 0] [1, %c2] [1, 2] : tensor<3x4xf32> to tensor<?xf32>
    %splat = tensor.splat %arg1[%c2] : tensor<?xf32>
    %concat = tensor.concat dim(0) %extracted_slice, %splat : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %concat[1] [%c2] [1] : tensor<?xf32> into tensor<?xf32>
    return %reshape, %expanded, %inserted_slice : tensor<4x3xf32>, tensor<?x2xf32>, tensor<?xf32>
  }
  func.func @dynamic_product(%arg0: tensor<3x4xf32>, %arg1: tensor<4x3xf32>, %arg2: f32) -> tensor<?x?xf32> {
    %c0 = arith.constant 0 : index
    %cast = tensor.cast %arg0 : tensor<3x4xf32> to tensor<?x?xf32>
    %cast_0 = tensor.cast %arg1 : tensor<4x3xf32> to tensor<?x?xf32>
    %dim = tensor.dim %cast, %c0 : tensor<?x?xf32>
    %0 = tensor.empty(%dim, %dim) : tensor<?x?xf32>
    %1 = linalg.fill ins(%arg2 : f32) outs(%0 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %2 = linalg.matmul ins(%cast, %cast_0 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%1 : tensor<?x?xf32>) -> tensor<?x?xf32>
    return %2 : tensor<?x?xf32>
  }
  func.func @arith_on_tensors(%arg0: tensor<3x4xf32>, %arg1: tensor<3x4xf32>, %arg2: i1) -> (tensor<3x4xf32>, tensor<3x4xi64>, tensor<3x4xf64>) {
    %0 = arith.cmpf olt, %arg0, %arg1 fastmath<nnan> : tensor<3x4xf32>
    %1 = arith.select %0, %arg0, %arg1 : tensor<3x4xi1>, tensor<3x4xf32>
    %2 = arith.select %arg2, %1, %arg1 : tensor<3x4xf32>
    %3 = arith.fptosi %arg0 : tensor<3x4xf32> to tensor<3x4xi32>
    %4 = arith.extsi %3 : tensor<3x4xi32> to tensor<3x4xi64>
    %5 = arith.cmpi sge, %3, %3 : tensor<3x4xi32>
    %6 = arith.uitofp %5 : tensor<3x4xi1> to tensor<3x4xf32>
    %7 = math.fma %2, %6, %arg0 : tensor<3x4xf32>
    %8 = math.fpowi %7, %3 : tensor<3x4xf32>, tensor<3x4xi32>
    %9 = arith.extf %8 : tensor<3x4xf32> to tensor<3x4xf64>
    return %2, %4, %9 : tensor<3x4xf32>, tensor<3x4xi64>, tensor<3x4xf64>
  }
  func.func @affine_loops(%arg0: tensor<3x4xf32>, %arg1: f32) -> f32 {
    %c3 = arith.constant 3 : index
    %0 = affine.for %arg2 = 0 to %c3 iter_args(%arg3 = %arg1) -> (f32) {
      %1 = affine.for %arg4 = max #map16(%arg2) to min #map17(%arg2)[%c3] step 2 iter_args(%arg5 = %arg3) -> (f32) {
        %extracted = tensor.extract %arg0[%arg2, %arg4] : tensor<3x4xf32>
        %2 = affine.if #set(%arg2, %arg4) -> f32 {
          %3 = arith.mulf %arg5, %extracted : f32
          affine.yield %3 : f32
        } else {
          %3 = arith.subf %extracted, %arg5 : f32
          affine.yield %3 : f32
        }
        affine.yield %2 : f32
      }
      affine.yield %1 : f32
    }
    affine.for %arg2 = 0 to 2 {
      affine.if #set1(%arg2) {
        %false = arith.constant false
        cf.assert %false, "never"
      }
    }
    return %0 : f32
  }
  func.func @affine_indices(%arg0: index, %arg1: index) -> (index, index, index, index, index, index) {
    %c5 = arith.constant 5 : index
    %0 = affine.apply #map18(%arg0)[%arg1]
    %1 = affine.min #map19(%arg0)[%arg1]
    %2 = affine.max #map20(%arg0)[%arg1]
    %3:3 = affine.delinearize_index %0 into (%c5, 3) : index, index, index
    %4 = affine.linearize_index [%3#0, %3#2, %3#1] by (99, 4, %c5) : index
    return %0, %1, %2, %3#0, %3#1, %4 : index, index, index, index, index, index
  }
  func.func @structured_control(%arg0: f32, %arg1: index) -> f32 {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c3_i32 = arith.constant 3 : i32
    %0:2 = scf.while (%arg2 = %c0_i32, %arg3 = %arg0) : (i32, f32) -> (i32, f32) {
      %2 = arith.cmpi slt, %arg2, %c3_i32 : i32
      scf.condition(%2) %arg2, %arg3 : i32, f32
    } do {
    ^bb0(%arg2: i32, %arg3: f32):
      %2 = arith.addi %arg2, %c1_i32 : i32
      %3 = math.cos %arg3 : f32
      scf.yield %2, %3 : i32, f32
    }
    %1 = scf.index_switch %arg1 -> f32 
    case 2 {
      scf.yield %arg0 : f32
    }
    default {
      %2 = scf.execute_region -> f32 {
        %3 = scf.for %arg2 = %c0_i32 to %0#0 step %c1_i32 iter_args(%arg3 = %0#1) -> (f32)  : i32 {
          %4 = arith.mulf %arg3, %arg0 : f32
          scf.yield %4 : f32
        }
        scf.yield %3 : f32
      }
      scf.yield %2 : f32
    }
    return %1 : f32
  }
  func.func @literals(%arg0: tensor<2xf32>) -> (tensor<2xf32>, tensor<104xi1>, tensor<2xi16>) {
    %cst = arith.constant dense_resource<weights> : tensor<2xf32>
    %0 = arith.mulf %arg0, %cst : tensor<2xf32>
    %cst_0 = arith.constant dense<"0x0123456789ABCDEF0011223344"> : tensor<104xi1>
    %cst_1 = arith.constant dense<[-3, -25536]> : tensor<2xi16>
    return %0, %cst_0, %cst_1 : tensor<2xf32>, tensor<104xi1>, tensor<2xi16>
  }
  func.func @named_dot(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<f32>) -> tensor<f32> {
    %0 = linalg.dot ins(%arg0, %arg1 : tensor<4xf32>, tensor<4xf32>) outs(%arg2 : tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @named_matvec(%arg0: tensor<3x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.matvec ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<4xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_vecmat(%arg0: tensor<4xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<2xf32>) -> tensor<2xf32> {
    %0 = linalg.vecmat ins(%arg0, %arg1 : tensor<4xf32>, tensor<4x2xf32>) outs(%arg2 : tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @named_matmul(%arg0: tensor<3x4xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<4x2xf32>) outs(%arg2 : tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @named_matmul_transpose_a(%arg0: tensor<4x3xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = linalg.matmul_transpose_a ins(%arg0, %arg1 : tensor<4x3xf32>, tensor<4x2xf32>) outs(%arg2 : tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @named_matmul_transpose_b(%arg0: tensor<3x4xf32>, %arg1: tensor<2x4xf32>, %arg2: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = linalg.matmul_transpose_b ins(%arg0, %arg1 : tensor<3x4xf32>, tensor<2x4xf32>) outs(%arg2 : tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @named_mmt4d(%arg0: tensor<3x4x2x2xf32>, %arg1: tensor<2x4x2x2xf32>, %arg2: tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xf32> {
    %0 = linalg.mmt4d ins(%arg0, %arg1 : tensor<3x4x2x2xf32>, tensor<2x4x2x2xf32>) outs(%arg2 : tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xf32>
    return %0 : tensor<3x2x2x2xf32>
  }
  func.func @named_batch_matvec(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4xf32>, %arg2: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = linalg.batch_matvec ins(%arg0, %arg1 : tensor<2x3x4xf32>, tensor<2x4xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @named_batch_vecmat(%arg0: tensor<2x4xf32>, %arg1: tensor<2x4x2xf32>, %arg2: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %0 = linalg.batch_vecmat ins(%arg0, %arg1 : tensor<2x4xf32>, tensor<2x4x2xf32>) outs(%arg2 : tensor<2x2xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
  func.func @named_batch_matmul(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4x2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.batch_matmul ins(%arg0, %arg1 : tensor<2x3x4xf32>, tensor<2x4x2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_batch_matmul_transpose_a(%arg0: tensor<2x4x3xf32>, %arg1: tensor<2x4x2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.batch_matmul_transpose_a ins(%arg0, %arg1 : tensor<2x4x3xf32>, tensor<2x4x2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_batch_matmul_transpose_b(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x2x4xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.batch_matmul_transpose_b ins(%arg0, %arg1 : tensor<2x3x4xf32>, tensor<2x2x4xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_batch_mmt4d(%arg0: tensor<2x3x4x2x2xf32>, %arg1: tensor<2x2x4x2x2xf32>, %arg2: tensor<2x3x2x2x2xf32>) -> tensor<2x3x2x2x2xf32> {
    %0 = linalg.batch_mmt4d ins(%arg0, %arg1 : tensor<2x3x4x2x2xf32>, tensor<2x2x4x2x2xf32>) outs(%arg2 : tensor<2x3x2x2x2xf32>) -> tensor<2x3x2x2x2xf32>
    return %0 : tensor<2x3x2x2x2xf32>
  }
  func.func @named_batch_reduce_matmul(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4x2xf32>, %arg2: tensor<3x2xf32>) -> tensor<3x2xf32> {
    %0 = linalg.batch_reduce_matmul ins(%arg0, %arg1 : tensor<2x3x4xf32>, tensor<2x4x2xf32>) outs(%arg2 : tensor<3x2xf32>) -> tensor<3x2xf32>
    return %0 : tensor<3x2xf32>
  }
  func.func @named_conv_1d(%arg0: tensor<4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.conv_1d ins(%arg0, %arg1 : tensor<4xf32>, tensor<2xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_conv_2d(%arg0: tensor<4x4xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = linalg.conv_2d ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
  func.func @named_conv_3d(%arg0: tensor<2x4x4xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<1x2x3xf32>) -> tensor<1x2x3xf32> {
    %0 = linalg.conv_3d ins(%arg0, %arg1 : tensor<2x4x4xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
    return %0 : tensor<1x2x3xf32>
  }
  func.func @named_conv_1d_ncw_fcw(%arg0: tensor<2x2x6xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x3x3xf32>) -> tensor<2x3x3xf32> {
    %0 = linalg.conv_1d_ncw_fcw {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x2x6xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    return %0 : tensor<2x3x3xf32>
  }
  func.func @named_conv_1d_nwc_wcf(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2x2x3xf32>, %arg2: tensor<2x3x3xf32>) -> tensor<2x3x3xf32> {
    %0 = linalg.conv_1d_nwc_wcf {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2x2x3xf32>) outs(%arg2 : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    return %0 : tensor<2x3x3xf32>
  }
  func.func @named_conv_2d_nchw_fchw(%arg0: tensor<2x2x5x5xf32>, %arg1: tensor<3x2x3x2xf32>, %arg2: tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32> {
    %0 = linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x5x5xf32>, tensor<3x2x3x2xf32>) outs(%arg2 : tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>
    return %0 : tensor<2x3x2x3xf32>
  }
  func.func @named_conv_2d_nhwc_fhwc(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x3x2x2xf32>, %arg2: tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32> {
    %0 = linalg.conv_2d_nhwc_fhwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x3x2x2xf32>) outs(%arg2 : tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    return %0 : tensor<2x2x3x3xf32>
  }
  func.func @named_conv_2d_nhwc_hwcf(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2x2x3xf32>, %arg2: tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32> {
    %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>) outs(%arg2 : tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    return %0 : tensor<2x2x3x3xf32>
  }
  func.func @named_conv_2d_ngchw_fgchw(%arg0: tensor<2x2x2x5x5xf32>, %arg1: tensor<3x2x2x3x2xf32>, %arg2: tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32> {
    %0 = linalg.conv_2d_ngchw_fgchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x2x5x5xf32>, tensor<3x2x2x3x2xf32>) outs(%arg2 : tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    return %0 : tensor<2x2x3x2x3xf32>
  }
  func.func @named_conv_2d_ngchw_gfchw(%arg0: tensor<2x2x2x5x5xf32>, %arg1: tensor<2x3x2x3x2xf32>, %arg2: tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32> {
    %0 = linalg.conv_2d_ngchw_gfchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x2x5x5xf32>, tensor<2x3x2x3x2xf32>) outs(%arg2 : tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    return %0 : tensor<2x2x3x2x3xf32>
  }
  func.func @named_conv_2d_nhwgc_gfhwc(%arg0: tensor<2x5x5x2x2xf32>, %arg1: tensor<2x3x3x2x2xf32>, %arg2: tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32> {
    %0 = linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2x2xf32>, tensor<2x3x3x2x2xf32>) outs(%arg2 : tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    return %0 : tensor<2x2x3x2x3xf32>
  }
  func.func @named_conv_3d_ncdhw_fcdhw(%arg0: tensor<2x2x2x6x7xf32>, %arg1: tensor<3x2x2x3x2xf32>, %arg2: tensor<2x3x1x2x3xf32>) -> tensor<2x3x1x2x3xf32> {
    %0 = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x2x6x7xf32>, tensor<3x2x2x3x2xf32>) outs(%arg2 : tensor<2x3x1x2x3xf32>) -> tensor<2x3x1x2x3xf32>
    return %0 : tensor<2x3x1x2x3xf32>
  }
  func.func @named_conv_3d_ndhwc_dhwcf(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2x2x3xf32>, %arg2: tensor<2x1x2x3x3xf32>) -> tensor<2x1x2x3x3xf32> {
    %0 = linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>) outs(%arg2 : tensor<2x1x2x3x3xf32>) -> tensor<2x1x2x3x3xf32>
    return %0 : tensor<2x1x2x3x3xf32>
  }
  func.func @named_depthwise_conv_1d_ncw_cw(%arg0: tensor<2x2x6xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
    %0 = linalg.depthwise_conv_1d_ncw_cw {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x2x6xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    return %0 : tensor<2x2x3xf32>
  }
  func.func @named_depthwise_conv_1d_nwc_wc(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_depthwise_conv_1d_nwc_wcm(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2x2x3xf32>, %arg2: tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32> {
    %0 = linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2x2x3xf32>) outs(%arg2 : tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>
    return %0 : tensor<2x3x2x3xf32>
  }
  func.func @named_depthwise_conv_2d_nchw_chw(%arg0: tensor<2x2x5x5xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
    %0 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x5x5xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    return %0 : tensor<2x2x2x3xf32>
  }
  func.func @named_depthwise_conv_2d_nhwc_hwc(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32> {
    %0 = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    return %0 : tensor<2x2x3x2xf32>
  }
  func.func @named_depthwise_conv_2d_nhwc_hwcm(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2x2x3xf32>, %arg2: tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32> {
    %0 = linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2x2x3xf32>) outs(%arg2 : tensor<2x2x3x2x3xf32>) -> tensor<2x2x3x2x3xf32>
    return %0 : tensor<2x2x3x2x3xf32>
  }
  func.func @named_depthwise_conv_3d_ncdhw_cdhw(%arg0: tensor<2x2x2x6x7xf32>, %arg1: tensor<2x2x3x2xf32>, %arg2: tensor<2x2x1x2x3xf32>) -> tensor<2x2x1x2x3xf32> {
    %0 = linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x2x6x7xf32>, tensor<2x2x3x2xf32>) outs(%arg2 : tensor<2x2x1x2x3xf32>) -> tensor<2x2x1x2x3xf32>
    return %0 : tensor<2x2x1x2x3xf32>
  }
  func.func @named_depthwise_conv_3d_ndhwc_dhwc(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2x2xf32>, %arg2: tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32> {
    %0 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2x2xf32>) outs(%arg2 : tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    return %0 : tensor<2x1x2x3x2xf32>
  }
  func.func @named_depthwise_conv_3d_ndhwc_dhwcm(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2x2x3xf32>, %arg2: tensor<2x1x2x3x2x3xf32>) -> tensor<2x1x2x3x2x3xf32> {
    %0 = linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2x2x3xf32>) outs(%arg2 : tensor<2x1x2x3x2x3xf32>) -> tensor<2x1x2x3x2x3xf32>
    return %0 : tensor<2x1x2x3x2x3xf32>
  }
  func.func @named_conv_2d_nchw_fchw_q(%arg0: tensor<2x2x5x5xi8>, %arg1: tensor<3x2x3x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x2x3xi32>) -> tensor<2x3x2x3xi32> {
    %0 = linalg.conv_2d_nchw_fchw_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x2x5x5xi8>, tensor<3x2x3x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x2x3xi32>) -> tensor<2x3x2x3xi32>
    return %0 : tensor<2x3x2x3xi32>
  }
  func.func @named_conv_2d_nhwc_fhwc_q(%arg0: tensor<2x5x5x2xi8>, %arg1: tensor<3x3x2x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32> {
    %0 = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x5x5x2xi8>, tensor<3x3x2x2xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>
    return %0 : tensor<2x2x3x3xi32>
  }
  func.func @named_conv_2d_nhwc_hwcf_q(%arg0: tensor<2x5x5x2xi8>, %arg1: tensor<3x2x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32> {
    %0 = linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x3xi32>) -> tensor<2x2x3x3xi32>
    return %0 : tensor<2x2x3x3xi32>
  }
  func.func @named_conv_2d_ngchw_gfchw_q(%arg0: tensor<2x2x2x5x5xi8>, %arg1: tensor<2x3x2x3x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32> {
    %0 = linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x2x2x5x5xi8>, tensor<2x3x2x3x2xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    return %0 : tensor<2x2x3x2x3xi32>
  }
  func.func @named_conv_2d_nhwgc_gfhwc_q(%arg0: tensor<2x5x5x2x2xi8>, %arg1: tensor<2x3x3x2x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32> {
    %0 = linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x5x5x2x2xi8>, tensor<2x3x3x2x2xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    return %0 : tensor<2x2x3x2x3xi32>
  }
  func.func @named_conv_3d_ndhwc_dhwcf_q(%arg0: tensor<2x2x6x7x2xi8>, %arg1: tensor<2x3x2x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x1x2x3x3xi32>) -> tensor<2x1x2x3x3xi32> {
    %0 = linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x2x6x7x2xi8>, tensor<2x3x2x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x1x2x3x3xi32>) -> tensor<2x1x2x3x3xi32>
    return %0 : tensor<2x1x2x3x3xi32>
  }
  func.func @named_depthwise_conv_2d_nhwc_hwc_q(%arg0: tensor<2x5x5x2xi8>, %arg1: tensor<3x2x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32> {
    %0 = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x5x5x2xi8>, tensor<3x2x2xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    return %0 : tensor<2x2x3x2xi32>
  }
  func.func @named_depthwise_conv_2d_nhwc_hwcm_q(%arg0: tensor<2x5x5x2xi8>, %arg1: tensor<3x2x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32> {
    %0 = linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x5x5x2xi8>, tensor<3x2x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x2x3x2x3xi32>) -> tensor<2x2x3x2x3xi32>
    return %0 : tensor<2x2x3x2x3xi32>
  }
  func.func @named_quantized_matmul(%arg0: tensor<3x4xi8>, %arg1: tensor<4x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<3x2xi32>) -> tensor<3x2xi32> {
    %0 = linalg.quantized_matmul ins(%arg0, %arg1, %arg2, %arg3 : tensor<3x4xi8>, tensor<4x2xi8>, i32, i32) outs(%arg4 : tensor<3x2xi32>) -> tensor<3x2xi32>
    return %0 : tensor<3x2xi32>
  }
  func.func @named_quantized_batch_matmul(%arg0: tensor<2x3x4xi8>, %arg1: tensor<2x4x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x2xi32>) -> tensor<2x3x2xi32> {
    %0 = linalg.quantized_batch_matmul ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x3x4xi8>, tensor<2x4x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    return %0 : tensor<2x3x2xi32>
  }
  func.func @named_pooling_ncw_sum(%arg0: tensor<2x2x6xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
    %0 = linalg.pooling_ncw_sum {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x2x6xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    return %0 : tensor<2x2x3xf32>
  }
  func.func @named_pooling_ncw_max(%arg0: tensor<2x2x6xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
    %0 = linalg.pooling_ncw_max {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x2x6xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
    return %0 : tensor<2x2x3xf32>
  }
  func.func @named_pooling_nwc_sum(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.pooling_nwc_sum {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_pooling_nwc_max(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.pooling_nwc_max {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_pooling_nwc_min(%arg0: tensor<2x6x2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
    %0 = linalg.pooling_nwc_min {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
    return %0 : tensor<2x3x2xf32>
  }
  func.func @named_pooling_nwc_max_unsigned(%arg0: tensor<2x6x2xi32>, %arg1: tensor<2xi32>, %arg2: tensor<2x3x2xi32>) -> tensor<2x3x2xi32> {
    %0 = linalg.pooling_nwc_max_unsigned {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xi32>, tensor<2xi32>) outs(%arg2 : tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    return %0 : tensor<2x3x2xi32>
  }
  func.func @named_pooling_nwc_min_unsigned(%arg0: tensor<2x6x2xi32>, %arg1: tensor<2xi32>, %arg2: tensor<2x3x2xi32>) -> tensor<2x3x2xi32> {
    %0 = linalg.pooling_nwc_min_unsigned {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x2xi32>, tensor<2xi32>) outs(%arg2 : tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
    return %0 : tensor<2x3x2xi32>
  }
  func.func @named_pooling_nchw_sum(%arg0: tensor<2x2x5x5xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
    %0 = linalg.pooling_nchw_sum {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x5x5xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    return %0 : tensor<2x2x2x3xf32>
  }
  func.func @named_pooling_nchw_max(%arg0: tensor<2x2x5x5xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
    %0 = linalg.pooling_nchw_max {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x5x5xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
    return %0 : tensor<2x2x2x3xf32>
  }
  func.func @named_pooling_nhwc_sum(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32> {
    %0 = linalg.pooling_nhwc_sum {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    return %0 : tensor<2x2x3x2xf32>
  }
  func.func @named_pooling_nhwc_max(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32> {
    %0 = linalg.pooling_nhwc_max {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    return %0 : tensor<2x2x3x2xf32>
  }
  func.func @named_pooling_nhwc_min(%arg0: tensor<2x5x5x2xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32> {
    %0 = linalg.pooling_nhwc_min {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    return %0 : tensor<2x2x3x2xf32>
  }
  func.func @named_pooling_nhwc_max_unsigned(%arg0: tensor<2x5x5x2xi32>, %arg1: tensor<3x2xi32>, %arg2: tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32> {
    %0 = linalg.pooling_nhwc_max_unsigned {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xi32>, tensor<3x2xi32>) outs(%arg2 : tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    return %0 : tensor<2x2x3x2xi32>
  }
  func.func @named_pooling_nhwc_min_unsigned(%arg0: tensor<2x5x5x2xi32>, %arg1: tensor<3x2xi32>, %arg2: tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32> {
    %0 = linalg.pooling_nhwc_min_unsigned {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x5x5x2xi32>, tensor<3x2xi32>) outs(%arg2 : tensor<2x2x3x2xi32>) -> tensor<2x2x3x2xi32>
    return %0 : tensor<2x2x3x2xi32>
  }
  func.func @named_pooling_ndhwc_sum(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32> {
    %0 = linalg.pooling_ndhwc_sum {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    return %0 : tensor<2x1x2x3x2xf32>
  }
  func.func @named_pooling_ndhwc_max(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32> {
    %0 = linalg.pooling_ndhwc_max {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    return %0 : tensor<2x1x2x3x2xf32>
  }
  func.func @named_pooling_ndhwc_min(%arg0: tensor<2x2x6x7x2xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32> {
    %0 = linalg.pooling_ndhwc_min {dilations = dense<[1, 2, 2]> : tensor<3xi64>, strides = dense<[2, 1, 2]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x2x6x7x2xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<2x1x2x3x2xf32>) -> tensor<2x1x2x3x2xf32>
    return %0 : tensor<2x1x2x3x2xf32>
  }
  func.func @named_abs(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.abs ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_ceil(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.ceil ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_erf(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.erf ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_exp(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.exp ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_floor(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.floor ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_log(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.log ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_negf(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.negf ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_reciprocal(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.reciprocal ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_round(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.round ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_rsqrt(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.rsqrt ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_sqrt(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.sqrt ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_square(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.square ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_tanh(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.tanh ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_add(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.add ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_sub(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.sub ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_mul(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.mul ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_div(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.div ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_div_unsigned(%arg0: tensor<3xi32>, %arg1: tensor<3xi32>, %arg2: tensor<3xi32>) -> tensor<3xi32> {
    %0 = linalg.div_unsigned ins(%arg0, %arg1 : tensor<3xi32>, tensor<3xi32>) outs(%arg2 : tensor<3xi32>) -> tensor<3xi32>
    return %0 : tensor<3xi32>
  }
  func.func @named_max(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.max ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_min(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.min ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_powf(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.powf ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_select(%arg0: tensor<3xi1>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>, %arg3: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.select ins(%arg0, %arg1, %arg2 : tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) outs(%arg3 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @named_copy(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %0 = linalg.copy ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xf32>) -> tensor<3xf32>
    return %0 : tensor<3xf32>
  }
  func.func @scalar_erfc_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.erfc %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_cbrt_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.cbrt %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_exp2_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.exp2 %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_round_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.round %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_roundeven_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.roundeven %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_rsqrt_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.rsqrt %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_trunc_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.trunc %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_absf_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xf32>) -> tensor<11xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.absf %in : f32
      linalg.yield %1 : f32
    } -> tensor<11xf32>
    return %0 : tensor<11xf32>
  }
  func.func @scalar_isnan_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xi1>) -> tensor<11xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xi1>) {
    ^bb0(%in: f32, %out: i1):
      %1 = math.isnan %in : f32
      linalg.yield %1 : i1
    } -> tensor<11xi1>
    return %0 : tensor<11xi1>
  }
  func.func @scalar_isfinite_f32(%arg0: tensor<11xf32>, %arg1: tensor<11xi1>) -> tensor<11xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<11xf32>) outs(%arg1 : tensor<11xi1>) {
    ^bb0(%in: f32, %out: i1):
      %1 = math.isfinite %in : f32
      linalg.yield %1 : i1
    } -> tensor<11xi1>
    return %0 : tensor<11xi1>
  }
  func.func @scalar_remf_f32(%arg0: tensor<121xf32>, %arg1: tensor<121xf32>, %arg2: tensor<121xf32>) -> tensor<121xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<121xf32>, tensor<121xf32>) outs(%arg2 : tensor<121xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.remf %in, %in_0 : f32
      linalg.yield %1 : f32
    } -> tensor<121xf32>
    return %0 : tensor<121xf32>
  }
  func.func @scalar_maximumf_f32(%arg0: tensor<121xf32>, %arg1: tensor<121xf32>, %arg2: tensor<121xf32>) -> tensor<121xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<121xf32>, tensor<121xf32>) outs(%arg2 : tensor<121xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %in, %in_0 : f32
      linalg.yield %1 : f32
    } -> tensor<121xf32>
    return %0 : tensor<121xf32>
  }
  func.func @scalar_minimumf_f32(%arg0: tensor<121xf32>, %arg1: tensor<121xf32>, %arg2: tensor<121xf32>) -> tensor<121xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<121xf32>, tensor<121xf32>) outs(%arg2 : tensor<121xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.minimumf %in, %in_0 : f32
      linalg.yield %1 : f32
    } -> tensor<121xf32>
    return %0 : tensor<121xf32>
  }
  func.func @scalar_maxnumf_f32(%arg0: tensor<99xf32>, %arg1: tensor<99xf32>, %arg2: tensor<99xf32>) -> tensor<99xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<99xf32>, tensor<99xf32>) outs(%arg2 : tensor<99xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maxnumf %in, %in_0 : f32
      linalg.yield %1 : f32
    } -> tensor<99xf32>
    return %0 : tensor<99xf32>
  }
  func.func @scalar_minnumf_f32(%arg0: tensor<99xf32>, %arg1: tensor<99xf32>, %arg2: tensor<99xf32>) -> tensor<99xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<99xf32>, tensor<99xf32>) outs(%arg2 : tensor<99xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.minnumf %in, %in_0 : f32
      linalg.yield %1 : f32
    } -> tensor<99xf32>
    return %0 : tensor<99xf32>
  }
  func.func @scalar_bitcast_f32_to_i32(%arg0: tensor<13xf32>, %arg1: tensor<13xi32>) -> tensor<13xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<13xf32>) outs(%arg1 : tensor<13xi32>) {
    ^bb0(%in: f32, %out: i32):
      %1 = arith.bitcast %in : f32 to i32
      linalg.yield %1 : i32
    } -> tensor<13xi32>
    return %0 : tensor<13xi32>
  }
  func.func @scalar_bitcast_i32_to_f32(%arg0: tensor<10xi32>, %arg1: tensor<10xf32>) -> tensor<10xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xi32>) outs(%arg1 : tensor<10xf32>) {
    ^bb0(%in: i32, %out: f32):
      %1 = arith.bitcast %in : i32 to f32
      linalg.yield %1 : f32
    } -> tensor<10xf32>
    return %0 : tensor<10xf32>
  }
  func.func @scalar_fptoui_f32_to_i32(%arg0: tensor<3xf32>, %arg1: tensor<3xi32>) -> tensor<3xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<3xf32>) outs(%arg1 : tensor<3xi32>) {
    ^bb0(%in: f32, %out: i32):
      %1 = arith.fptoui %in : f32 to i32
      linalg.yield %1 : i32
    } -> tensor<3xi32>
    return %0 : tensor<3xi32>
  }
  func.func @scalar_bitcast_f64_to_i64(%arg0: tensor<13xf64>, %arg1: tensor<13xi64>) -> tensor<13xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<13xf64>) outs(%arg1 : tensor<13xi64>) {
    ^bb0(%in: f64, %out: i64):
      %1 = arith.bitcast %in : f64 to i64
      linalg.yield %1 : i64
    } -> tensor<13xi64>
    return %0 : tensor<13xi64>
  }
  func.func @scalar_bitcast_i64_to_f64(%arg0: tensor<10xi64>, %arg1: tensor<10xf64>) -> tensor<10xf64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xi64>) outs(%arg1 : tensor<10xf64>) {
    ^bb0(%in: i64, %out: f64):
      %1 = arith.bitcast %in : i64 to f64
      linalg.yield %1 : f64
    } -> tensor<10xf64>
    return %0 : tensor<10xf64>
  }
  func.func @scalar_fptoui_f64_to_i64(%arg0: tensor<3xf64>, %arg1: tensor<3xi64>) -> tensor<3xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<3xf64>) outs(%arg1 : tensor<3xi64>) {
    ^bb0(%in: f64, %out: i64):
      %1 = arith.fptoui %in : f64 to i64
      linalg.yield %1 : i64
    } -> tensor<3xi64>
    return %0 : tensor<3xi64>
  }
  func.func @scalar_addi_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.addi %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_subi_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.subi %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_muli_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.muli %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_maxsi_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.maxsi %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_minui_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.minui %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_cmpi_slt_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.cmpi slt, %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_cmpi_uge_i1(%arg0: tensor<4xi1>, %arg1: tensor<4xi1>, %arg2: tensor<4xi1>) -> tensor<4xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<4xi1>, tensor<4xi1>) outs(%arg2 : tensor<4xi1>) {
    ^bb0(%in: i1, %in_0: i1, %out: i1):
      %1 = arith.cmpi uge, %in, %in_0 : i1
      linalg.yield %1 : i1
    } -> tensor<4xi1>
    return %0 : tensor<4xi1>
  }
  func.func @scalar_sitofp_i1_to_f32(%arg0: tensor<2xi1>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<2xi1>) outs(%arg1 : tensor<2xf32>) {
    ^bb0(%in: i1, %out: f32):
      %1 = arith.sitofp %in : i1 to f32
      linalg.yield %1 : f32
    } -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @scalar_uitofp_i1_to_f32(%arg0: tensor<2xi1>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<2xi1>) outs(%arg1 : tensor<2xf32>) {
    ^bb0(%in: i1, %out: f32):
      %1 = arith.uitofp %in : i1 to f32
      linalg.yield %1 : f32
    } -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
  func.func @scalar_index_cast_i1_to_index(%arg0: tensor<2xi1>, %arg1: tensor<2xindex>) -> tensor<2xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<2xi1>) outs(%arg1 : tensor<2xindex>) {
    ^bb0(%in: i1, %out: index):
      %1 = arith.index_cast %in : i1 to index
      linalg.yield %1 : index
    } -> tensor<2xindex>
    return %0 : tensor<2xindex>
  }
  func.func @scalar_index_castui_i1_to_index(%arg0: tensor<2xi1>, %arg1: tensor<2xindex>) -> tensor<2xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<2xi1>) outs(%arg1 : tensor<2xindex>) {
    ^bb0(%in: i1, %out: index):
      %1 = arith.index_castui %in : i1 to index
      linalg.yield %1 : index
    } -> tensor<2xindex>
    return %0 : tensor<2xindex>
  }
  func.func @scalar_index_cast_index_to_i1(%arg0: tensor<10xindex>, %arg1: tensor<10xi1>) -> tensor<10xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xindex>) outs(%arg1 : tensor<10xi1>) {
    ^bb0(%in: index, %out: i1):
      %1 = arith.index_cast %in : index to i1
      linalg.yield %1 : i1
    } -> tensor<10xi1>
    return %0 : tensor<10xi1>
  }
  func.func @scalar_addi_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>) -> tensor<81xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.addi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<81xi8>
    return %0 : tensor<81xi8>
  }
  func.func @scalar_subi_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>) -> tensor<81xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.subi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<81xi8>
    return %0 : tensor<81xi8>
  }
  func.func @scalar_muli_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>) -> tensor<81xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.muli %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<81xi8>
    return %0 : tensor<81xi8>
  }
  func.func @scalar_maxsi_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>) -> tensor<81xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.maxsi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<81xi8>
    return %0 : tensor<81xi8>
  }
  func.func @scalar_minui_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>) -> tensor<81xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.minui %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<81xi8>
    return %0 : tensor<81xi8>
  }
  func.func @scalar_cmpi_slt_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i8, %in_0: i8, %out: i1):
      %1 = arith.cmpi slt, %in, %in_0 : i8
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_cmpi_uge_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i8, %in_0: i8, %out: i1):
      %1 = arith.cmpi uge, %in, %in_0 : i8
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_sitofp_i8_to_f32(%arg0: tensor<9xi8>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i8, %out: f32):
      %1 = arith.sitofp %in : i8 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_uitofp_i8_to_f32(%arg0: tensor<9xi8>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i8, %out: f32):
      %1 = arith.uitofp %in : i8 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_index_cast_i8_to_index(%arg0: tensor<9xi8>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i8, %out: index):
      %1 = arith.index_cast %in : i8 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_castui_i8_to_index(%arg0: tensor<9xi8>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i8, %out: index):
      %1 = arith.index_castui %in : i8 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_cast_index_to_i8(%arg0: tensor<10xindex>, %arg1: tensor<10xi8>) -> tensor<10xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xindex>) outs(%arg1 : tensor<10xi8>) {
    ^bb0(%in: index, %out: i8):
      %1 = arith.index_cast %in : index to i8
      linalg.yield %1 : i8
    } -> tensor<10xi8>
    return %0 : tensor<10xi8>
  }
  func.func @scalar_divsi_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.divsi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_remsi_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.remsi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_floordivsi_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.floordivsi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_divui_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.divui %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_remui_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.remui %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_ceildivui_i8(%arg0: tensor<63xi8>, %arg1: tensor<63xi8>, %arg2: tensor<63xi8>) -> tensor<63xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi8>, tensor<63xi8>) outs(%arg2 : tensor<63xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.ceildivui %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<63xi8>
    return %0 : tensor<63xi8>
  }
  func.func @scalar_shli_i8(%arg0: tensor<36xi8>, %arg1: tensor<36xi8>, %arg2: tensor<36xi8>) -> tensor<36xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi8>, tensor<36xi8>) outs(%arg2 : tensor<36xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.shli %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<36xi8>
    return %0 : tensor<36xi8>
  }
  func.func @scalar_shrsi_i8(%arg0: tensor<36xi8>, %arg1: tensor<36xi8>, %arg2: tensor<36xi8>) -> tensor<36xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi8>, tensor<36xi8>) outs(%arg2 : tensor<36xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.shrsi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<36xi8>
    return %0 : tensor<36xi8>
  }
  func.func @scalar_shrui_i8(%arg0: tensor<36xi8>, %arg1: tensor<36xi8>, %arg2: tensor<36xi8>) -> tensor<36xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi8>, tensor<36xi8>) outs(%arg2 : tensor<36xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.shrui %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<36xi8>
    return %0 : tensor<36xi8>
  }
  func.func @scalar_ctlz_i8(%arg0: tensor<9xi8>, %arg1: tensor<9xi8>) -> tensor<9xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xi8>) {
    ^bb0(%in: i8, %out: i8):
      %1 = math.ctlz %in : i8
      linalg.yield %1 : i8
    } -> tensor<9xi8>
    return %0 : tensor<9xi8>
  }
  func.func @scalar_cttz_i8(%arg0: tensor<9xi8>, %arg1: tensor<9xi8>) -> tensor<9xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xi8>) {
    ^bb0(%in: i8, %out: i8):
      %1 = math.cttz %in : i8
      linalg.yield %1 : i8
    } -> tensor<9xi8>
    return %0 : tensor<9xi8>
  }
  func.func @scalar_ctpop_i8(%arg0: tensor<9xi8>, %arg1: tensor<9xi8>) -> tensor<9xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xi8>) {
    ^bb0(%in: i8, %out: i8):
      %1 = math.ctpop %in : i8
      linalg.yield %1 : i8
    } -> tensor<9xi8>
    return %0 : tensor<9xi8>
  }
  func.func @scalar_absi_i8(%arg0: tensor<9xi8>, %arg1: tensor<9xi8>) -> tensor<9xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi8>) outs(%arg1 : tensor<9xi8>) {
    ^bb0(%in: i8, %out: i8):
      %1 = math.absi %in : i8
      linalg.yield %1 : i8
    } -> tensor<9xi8>
    return %0 : tensor<9xi8>
  }
  func.func @scalar_ipowi_i8(%arg0: tensor<48xi8>, %arg1: tensor<48xi8>, %arg2: tensor<48xi8>) -> tensor<48xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<48xi8>, tensor<48xi8>) outs(%arg2 : tensor<48xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = math.ipowi %in, %in_0 : i8
      linalg.yield %1 : i8
    } -> tensor<48xi8>
    return %0 : tensor<48xi8>
  }
  func.func @scalar_addui_extended_i8_i1(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>, %arg3: tensor<81xi1>) -> (tensor<81xi8>, tensor<81xi1>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2, %arg3 : tensor<81xi8>, tensor<81xi1>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8, %out_1: i1):
      %sum, %overflow = arith.addui_extended %in, %in_0 : i8, i1
      linalg.yield %sum, %overflow : i8, i1
    } -> (tensor<81xi8>, tensor<81xi1>)
    return %0#0, %0#1 : tensor<81xi8>, tensor<81xi1>
  }
  func.func @scalar_mului_extended_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>, %arg3: tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2, %arg3 : tensor<81xi8>, tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8, %out_1: i8):
      %low, %high = arith.mului_extended %in, %in_0 : i8
      linalg.yield %low, %high : i8, i8
    } -> (tensor<81xi8>, tensor<81xi8>)
    return %0#0, %0#1 : tensor<81xi8>, tensor<81xi8>
  }
  func.func @scalar_mulsi_extended_i8(%arg0: tensor<81xi8>, %arg1: tensor<81xi8>, %arg2: tensor<81xi8>, %arg3: tensor<81xi8>) -> (tensor<81xi8>, tensor<81xi8>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi8>, tensor<81xi8>) outs(%arg2, %arg3 : tensor<81xi8>, tensor<81xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8, %out_1: i8):
      %low, %high = arith.mulsi_extended %in, %in_0 : i8
      linalg.yield %low, %high : i8, i8
    } -> (tensor<81xi8>, tensor<81xi8>)
    return %0#0, %0#1 : tensor<81xi8>, tensor<81xi8>
  }
  func.func @scalar_addi_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>) -> tensor<81xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.addi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<81xi32>
    return %0 : tensor<81xi32>
  }
  func.func @scalar_subi_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>) -> tensor<81xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.subi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<81xi32>
    return %0 : tensor<81xi32>
  }
  func.func @scalar_muli_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>) -> tensor<81xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.muli %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<81xi32>
    return %0 : tensor<81xi32>
  }
  func.func @scalar_maxsi_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>) -> tensor<81xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.maxsi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<81xi32>
    return %0 : tensor<81xi32>
  }
  func.func @scalar_minui_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>) -> tensor<81xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.minui %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<81xi32>
    return %0 : tensor<81xi32>
  }
  func.func @scalar_cmpi_slt_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i32, %in_0: i32, %out: i1):
      %1 = arith.cmpi slt, %in, %in_0 : i32
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_cmpi_uge_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i32, %in_0: i32, %out: i1):
      %1 = arith.cmpi uge, %in, %in_0 : i32
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_sitofp_i32_to_f32(%arg0: tensor<9xi32>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i32, %out: f32):
      %1 = arith.sitofp %in : i32 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_uitofp_i32_to_f32(%arg0: tensor<9xi32>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i32, %out: f32):
      %1 = arith.uitofp %in : i32 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_index_cast_i32_to_index(%arg0: tensor<9xi32>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i32, %out: index):
      %1 = arith.index_cast %in : i32 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_castui_i32_to_index(%arg0: tensor<9xi32>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i32, %out: index):
      %1 = arith.index_castui %in : i32 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_cast_index_to_i32(%arg0: tensor<10xindex>, %arg1: tensor<10xi32>) -> tensor<10xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xindex>) outs(%arg1 : tensor<10xi32>) {
    ^bb0(%in: index, %out: i32):
      %1 = arith.index_cast %in : index to i32
      linalg.yield %1 : i32
    } -> tensor<10xi32>
    return %0 : tensor<10xi32>
  }
  func.func @scalar_divsi_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.divsi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_remsi_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.remsi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_floordivsi_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.floordivsi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_divui_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.divui %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_remui_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.remui %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_ceildivui_i32(%arg0: tensor<63xi32>, %arg1: tensor<63xi32>, %arg2: tensor<63xi32>) -> tensor<63xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi32>, tensor<63xi32>) outs(%arg2 : tensor<63xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.ceildivui %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<63xi32>
    return %0 : tensor<63xi32>
  }
  func.func @scalar_shli_i32(%arg0: tensor<36xi32>, %arg1: tensor<36xi32>, %arg2: tensor<36xi32>) -> tensor<36xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi32>, tensor<36xi32>) outs(%arg2 : tensor<36xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.shli %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<36xi32>
    return %0 : tensor<36xi32>
  }
  func.func @scalar_shrsi_i32(%arg0: tensor<36xi32>, %arg1: tensor<36xi32>, %arg2: tensor<36xi32>) -> tensor<36xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi32>, tensor<36xi32>) outs(%arg2 : tensor<36xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.shrsi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<36xi32>
    return %0 : tensor<36xi32>
  }
  func.func @scalar_shrui_i32(%arg0: tensor<36xi32>, %arg1: tensor<36xi32>, %arg2: tensor<36xi32>) -> tensor<36xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi32>, tensor<36xi32>) outs(%arg2 : tensor<36xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = arith.shrui %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<36xi32>
    return %0 : tensor<36xi32>
  }
  func.func @scalar_ctlz_i32(%arg0: tensor<9xi32>, %arg1: tensor<9xi32>) -> tensor<9xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xi32>) {
    ^bb0(%in: i32, %out: i32):
      %1 = math.ctlz %in : i32
      linalg.yield %1 : i32
    } -> tensor<9xi32>
    return %0 : tensor<9xi32>
  }
  func.func @scalar_cttz_i32(%arg0: tensor<9xi32>, %arg1: tensor<9xi32>) -> tensor<9xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xi32>) {
    ^bb0(%in: i32, %out: i32):
      %1 = math.cttz %in : i32
      linalg.yield %1 : i32
    } -> tensor<9xi32>
    return %0 : tensor<9xi32>
  }
  func.func @scalar_ctpop_i32(%arg0: tensor<9xi32>, %arg1: tensor<9xi32>) -> tensor<9xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xi32>) {
    ^bb0(%in: i32, %out: i32):
      %1 = math.ctpop %in : i32
      linalg.yield %1 : i32
    } -> tensor<9xi32>
    return %0 : tensor<9xi32>
  }
  func.func @scalar_absi_i32(%arg0: tensor<9xi32>, %arg1: tensor<9xi32>) -> tensor<9xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi32>) outs(%arg1 : tensor<9xi32>) {
    ^bb0(%in: i32, %out: i32):
      %1 = math.absi %in : i32
      linalg.yield %1 : i32
    } -> tensor<9xi32>
    return %0 : tensor<9xi32>
  }
  func.func @scalar_ipowi_i32(%arg0: tensor<48xi32>, %arg1: tensor<48xi32>, %arg2: tensor<48xi32>) -> tensor<48xi32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<48xi32>, tensor<48xi32>) outs(%arg2 : tensor<48xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %1 = math.ipowi %in, %in_0 : i32
      linalg.yield %1 : i32
    } -> tensor<48xi32>
    return %0 : tensor<48xi32>
  }
  func.func @scalar_addui_extended_i32_i1(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>, %arg3: tensor<81xi1>) -> (tensor<81xi32>, tensor<81xi1>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2, %arg3 : tensor<81xi32>, tensor<81xi1>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32, %out_1: i1):
      %sum, %overflow = arith.addui_extended %in, %in_0 : i32, i1
      linalg.yield %sum, %overflow : i32, i1
    } -> (tensor<81xi32>, tensor<81xi1>)
    return %0#0, %0#1 : tensor<81xi32>, tensor<81xi1>
  }
  func.func @scalar_mului_extended_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>, %arg3: tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2, %arg3 : tensor<81xi32>, tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32, %out_1: i32):
      %low, %high = arith.mului_extended %in, %in_0 : i32
      linalg.yield %low, %high : i32, i32
    } -> (tensor<81xi32>, tensor<81xi32>)
    return %0#0, %0#1 : tensor<81xi32>, tensor<81xi32>
  }
  func.func @scalar_mulsi_extended_i32(%arg0: tensor<81xi32>, %arg1: tensor<81xi32>, %arg2: tensor<81xi32>, %arg3: tensor<81xi32>) -> (tensor<81xi32>, tensor<81xi32>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi32>, tensor<81xi32>) outs(%arg2, %arg3 : tensor<81xi32>, tensor<81xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32, %out_1: i32):
      %low, %high = arith.mulsi_extended %in, %in_0 : i32
      linalg.yield %low, %high : i32, i32
    } -> (tensor<81xi32>, tensor<81xi32>)
    return %0#0, %0#1 : tensor<81xi32>, tensor<81xi32>
  }
  func.func @scalar_addi_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>) -> tensor<81xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.addi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<81xi64>
    return %0 : tensor<81xi64>
  }
  func.func @scalar_subi_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>) -> tensor<81xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.subi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<81xi64>
    return %0 : tensor<81xi64>
  }
  func.func @scalar_muli_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>) -> tensor<81xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.muli %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<81xi64>
    return %0 : tensor<81xi64>
  }
  func.func @scalar_maxsi_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>) -> tensor<81xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.maxsi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<81xi64>
    return %0 : tensor<81xi64>
  }
  func.func @scalar_minui_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>) -> tensor<81xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.minui %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<81xi64>
    return %0 : tensor<81xi64>
  }
  func.func @scalar_cmpi_slt_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i64, %in_0: i64, %out: i1):
      %1 = arith.cmpi slt, %in, %in_0 : i64
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_cmpi_uge_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi1>) -> tensor<81xi1> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2 : tensor<81xi1>) {
    ^bb0(%in: i64, %in_0: i64, %out: i1):
      %1 = arith.cmpi uge, %in, %in_0 : i64
      linalg.yield %1 : i1
    } -> tensor<81xi1>
    return %0 : tensor<81xi1>
  }
  func.func @scalar_sitofp_i64_to_f32(%arg0: tensor<9xi64>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i64, %out: f32):
      %1 = arith.sitofp %in : i64 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_uitofp_i64_to_f32(%arg0: tensor<9xi64>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xf32>) {
    ^bb0(%in: i64, %out: f32):
      %1 = arith.uitofp %in : i64 to f32
      linalg.yield %1 : f32
    } -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
  func.func @scalar_index_cast_i64_to_index(%arg0: tensor<9xi64>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i64, %out: index):
      %1 = arith.index_cast %in : i64 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_castui_i64_to_index(%arg0: tensor<9xi64>, %arg1: tensor<9xindex>) -> tensor<9xindex> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xindex>) {
    ^bb0(%in: i64, %out: index):
      %1 = arith.index_castui %in : i64 to index
      linalg.yield %1 : index
    } -> tensor<9xindex>
    return %0 : tensor<9xindex>
  }
  func.func @scalar_index_cast_index_to_i64(%arg0: tensor<10xindex>, %arg1: tensor<10xi64>) -> tensor<10xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<10xindex>) outs(%arg1 : tensor<10xi64>) {
    ^bb0(%in: index, %out: i64):
      %1 = arith.index_cast %in : index to i64
      linalg.yield %1 : i64
    } -> tensor<10xi64>
    return %0 : tensor<10xi64>
  }
  func.func @scalar_divsi_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.divsi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_remsi_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.remsi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_floordivsi_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.floordivsi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_divui_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.divui %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_remui_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.remui %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_ceildivui_i64(%arg0: tensor<63xi64>, %arg1: tensor<63xi64>, %arg2: tensor<63xi64>) -> tensor<63xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<63xi64>, tensor<63xi64>) outs(%arg2 : tensor<63xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.ceildivui %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<63xi64>
    return %0 : tensor<63xi64>
  }
  func.func @scalar_shli_i64(%arg0: tensor<36xi64>, %arg1: tensor<36xi64>, %arg2: tensor<36xi64>) -> tensor<36xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi64>, tensor<36xi64>) outs(%arg2 : tensor<36xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.shli %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<36xi64>
    return %0 : tensor<36xi64>
  }
  func.func @scalar_shrsi_i64(%arg0: tensor<36xi64>, %arg1: tensor<36xi64>, %arg2: tensor<36xi64>) -> tensor<36xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi64>, tensor<36xi64>) outs(%arg2 : tensor<36xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.shrsi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<36xi64>
    return %0 : tensor<36xi64>
  }
  func.func @scalar_shrui_i64(%arg0: tensor<36xi64>, %arg1: tensor<36xi64>, %arg2: tensor<36xi64>) -> tensor<36xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<36xi64>, tensor<36xi64>) outs(%arg2 : tensor<36xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = arith.shrui %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<36xi64>
    return %0 : tensor<36xi64>
  }
  func.func @scalar_ctlz_i64(%arg0: tensor<9xi64>, %arg1: tensor<9xi64>) -> tensor<9xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xi64>) {
    ^bb0(%in: i64, %out: i64):
      %1 = math.ctlz %in : i64
      linalg.yield %1 : i64
    } -> tensor<9xi64>
    return %0 : tensor<9xi64>
  }
  func.func @scalar_cttz_i64(%arg0: tensor<9xi64>, %arg1: tensor<9xi64>) -> tensor<9xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xi64>) {
    ^bb0(%in: i64, %out: i64):
      %1 = math.cttz %in : i64
      linalg.yield %1 : i64
    } -> tensor<9xi64>
    return %0 : tensor<9xi64>
  }
  func.func @scalar_ctpop_i64(%arg0: tensor<9xi64>, %arg1: tensor<9xi64>) -> tensor<9xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xi64>) {
    ^bb0(%in: i64, %out: i64):
      %1 = math.ctpop %in : i64
      linalg.yield %1 : i64
    } -> tensor<9xi64>
    return %0 : tensor<9xi64>
  }
  func.func @scalar_absi_i64(%arg0: tensor<9xi64>, %arg1: tensor<9xi64>) -> tensor<9xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<9xi64>) outs(%arg1 : tensor<9xi64>) {
    ^bb0(%in: i64, %out: i64):
      %1 = math.absi %in : i64
      linalg.yield %1 : i64
    } -> tensor<9xi64>
    return %0 : tensor<9xi64>
  }
  func.func @scalar_ipowi_i64(%arg0: tensor<48xi64>, %arg1: tensor<48xi64>, %arg2: tensor<48xi64>) -> tensor<48xi64> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<48xi64>, tensor<48xi64>) outs(%arg2 : tensor<48xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64):
      %1 = math.ipowi %in, %in_0 : i64
      linalg.yield %1 : i64
    } -> tensor<48xi64>
    return %0 : tensor<48xi64>
  }
  func.func @scalar_addui_extended_i64_i1(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>, %arg3: tensor<81xi1>) -> (tensor<81xi64>, tensor<81xi1>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2, %arg3 : tensor<81xi64>, tensor<81xi1>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64, %out_1: i1):
      %sum, %overflow = arith.addui_extended %in, %in_0 : i64, i1
      linalg.yield %sum, %overflow : i64, i1
    } -> (tensor<81xi64>, tensor<81xi1>)
    return %0#0, %0#1 : tensor<81xi64>, tensor<81xi1>
  }
  func.func @scalar_mului_extended_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>, %arg3: tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2, %arg3 : tensor<81xi64>, tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64, %out_1: i64):
      %low, %high = arith.mului_extended %in, %in_0 : i64
      linalg.yield %low, %high : i64, i64
    } -> (tensor<81xi64>, tensor<81xi64>)
    return %0#0, %0#1 : tensor<81xi64>, tensor<81xi64>
  }
  func.func @scalar_mulsi_extended_i64(%arg0: tensor<81xi64>, %arg1: tensor<81xi64>, %arg2: tensor<81xi64>, %arg3: tensor<81xi64>) -> (tensor<81xi64>, tensor<81xi64>) {
    %0:2 = linalg.generic {indexing_maps = [#map14, #map14, #map14, #map14], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<81xi64>, tensor<81xi64>) outs(%arg2, %arg3 : tensor<81xi64>, tensor<81xi64>) {
    ^bb0(%in: i64, %in_0: i64, %out: i64, %out_1: i64):
      %low, %high = arith.mulsi_extended %in, %in_0 : i64
      linalg.yield %low, %high : i64, i64
    } -> (tensor<81xi64>, tensor<81xi64>)
    return %0#0, %0#1 : tensor<81xi64>, tensor<81xi64>
  }
  func.func @scalar_trunci_overflow_nsw_i32_to_i8(%arg0: tensor<2xi32>, %arg1: tensor<2xi8>) -> tensor<2xi8> {
    %0 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel"]} ins(%arg0 : tensor<2xi32>) outs(%arg1 : tensor<2xi8>) {
    ^bb0(%in: i32, %out: i8):
      %1 = arith.trunci %in overflow<nsw> : i32 to i8
      linalg.yield %1 : i8
    } -> tensor<2xi8>
    return %0 : tensor<2xi8>
  }
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000C03F000000C0"
    }
  }
#-}

