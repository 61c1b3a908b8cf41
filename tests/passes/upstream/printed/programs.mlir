// Small programs in upstream's dialects. make.py adds one for each named linalg operation and each scalar function.
!m = tensor<3x4xf32>
!t = tensor<4x3xf32>
!s = tensor<3x3xf32>
!v = tensor<3xf32>
!d = tensor<?xf32>
#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#one = affine_map<(i) -> (i)>

func.func @matmul_with_maps(%a: !s, %b: !s, %v: !v) -> (!s, !s) {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : !s, !s) outs(%a : !s) -> !s
  %1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%v, %0 : !v, !s) outs(%b : !s) -> !s
  return %0, %1 : !s, !s
}
func.func @batches_with_maps(%a: tensor<2x3x3xf32>, %b: !s) -> (tensor<2x3x3xf32>, !s) {
  %0 = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, k, m)>, affine_map<(b, m, n, k) -> (k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : tensor<2x3x3xf32>, !s) outs(%a : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %1 = linalg.batch_reduce_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, k, m)>, affine_map<(b, m, n, k) -> (b, k, n)>, affine_map<(b, m, n, k) -> (m, n)>]
      ins(%a, %0 : tensor<2x3x3xf32>, tensor<2x3x3xf32>) outs(%b : !s) -> !s
  return %0, %1 : tensor<2x3x3xf32>, !s
}
func.func @contract(%a: !m, %b: !m, %c: !v) -> !v {
  %0 = linalg.contract indexing_maps = [#id, #id, #row] ins(%a, %b : !m, !m) outs(%c : !v) -> !v
  return %0 : !v
}
func.func @mixed_elements(%a: tensor<3x4xi8>, %b: tensor<4x3xi32>, %c: !s, %d: tensor<3x3xf64>) -> (!s, !s, tensor<3x3xf64>) {
  %0 = linalg.matmul ins(%a, %b : tensor<3x4xi8>, tensor<4x3xi32>) outs(%c : !s) -> !s
  %1 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<3x4xi8>, tensor<4x3xi32>) outs(%c : !s) -> !s
  %2 = linalg.matmul ins(%c, %d : !s, tensor<3x3xf64>) outs(%d : tensor<3x3xf64>) -> tensor<3x3xf64>
  return %0, %1, %2 : !s, !s, tensor<3x3xf64>
}
func.func @narrow_products(%a: tensor<3x3xi8>, %b: tensor<3x3xi1>, %c: !s) -> (tensor<3x3xi8>, tensor<3x3xi1>, !s) {
  %0 = linalg.matmul ins(%a, %a : tensor<3x3xi8>, tensor<3x3xi8>) outs(%a : tensor<3x3xi8>) -> tensor<3x3xi8>
  %1 = linalg.matmul ins(%b, %b : tensor<3x3xi1>, tensor<3x3xi1>) outs(%b : tensor<3x3xi1>) -> tensor<3x3xi1>
  %2 = linalg.copy ins(%b : tensor<3x3xi1>) outs(%c : !s) -> !s
  return %0, %1, %2 : tensor<3x3xi8>, tensor<3x3xi1>, !s
}
func.func @mixed_pooling(%a: tensor<1x1x3x3xi32>, %w: tensor<2x2xf64>, %c: tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %0 = linalg.pooling_nchw_max ins(%a, %w : tensor<1x1x3x3xi32>, tensor<2x2xf64>) outs(%c : tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>
  return %0 : tensor<1x1x2x2xf32>
}
func.func @fills(%a: !m, %x: f64, %n: i32) -> (!m, !m, !m) {
  %0 = linalg.fill ins(%x : f64) outs(%a : !m) -> !m
  %1 = linalg.fill ins(%n : i32) outs(%a : !m) -> !m
  %top = arith.constant 9.0 : f64
  %2 = linalg.fill_rng_2d ins(%x, %top, %n : f64, f64, i32) outs(%a : !m) -> !m
  return %0, %1, %2 : !m, !m, !m
}
func.func @elementwise(%a: !m, %v: !v, %c: tensor<3x4xi1>) -> !m {
  %0 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> indexing_maps = [#row, #id, #id] ins(%v, %a : !v, !m) outs(%a : !m) -> !m
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%0 : !m) outs(%a : !m) -> !m
  %2 = linalg.elementwise kind=#linalg.elementwise_kind<select> ins(%c, %0, %1 : tensor<3x4xi1>, !m, !m) outs(%a : !m) -> !m
  return %2 : !m
}
func.func @map(%a: !m, %b: !m, %s: f32) -> !m {
  %0 = linalg.map { arith.subf {fastmath = #arith.fastmath<nsz>} } ins(%a, %b : !m, !m) outs(%a : !m)
  %1 = linalg.map { math.exp } ins(%0 : !m) outs(%a : !m)
  %2 = linalg.map ins(%1, %b : !m, !m) outs(%a : !m) (%x: f32, %y: f32) {
    %p = arith.mulf %x, %s : f32
    %q = arith.divf %y, %p : f32
    linalg.yield %q : f32
  }
  return %2 : !m
}
func.func @map_of_nothing(%a: tensor<2x3xindex>) -> tensor<2x3xindex> {
  %0 = linalg.map outs(%a : tensor<2x3xindex>) () {
    %j = linalg.index 1 : index
    linalg.yield %j : index
  }
  return %0 : tensor<2x3xindex>
}
func.func @short_reduce(%a: !m, %v: !v) -> (!v, !v, !v) {
  %0 = linalg.reduce { arith.subf } ins(%a : !m) outs(%v : !v) dimensions = [1]
  %1 = linalg.reduce { arith.mulf } ins(%a : !m) outs(%v : !v) dimensions = [1]
  %2 = linalg.reduce { arith.maxnumf } ins(%a : !m) outs(%v : !v) dimensions = [1]
  return %0, %1, %2 : !v, !v, !v
}
func.func @reduce_of_two(%a: !m, %b: !m, %v: !v) -> (!v, !v) {
  %0:2 = linalg.reduce ins(%a, %b : !m, !m) outs(%v, %v : !v, !v) dimensions = [1] (%x: f32, %y: f32, %best: f32, %other: f32) {
    %wins = arith.cmpf ogt, %x, %best : f32
    %p = arith.select %wins, %x, %best : f32
    %q = arith.select %wins, %y, %other : f32
    linalg.yield %p, %q : f32, f32
  }
  return %0#0, %0#1 : !v, !v
}
func.func @softmax(%a: !m) -> !m {
  %0 = linalg.softmax dimension(0) ins(%a : !m) outs(%a : !m) -> !m
  return %0 : !m
}
func.func @transpose_and_broadcast(%a: !m, %b: tensor<3x2x4xf32>, %c: tensor<4x3x2xf32>) -> tensor<4x3x2xf32> {
  %0 = linalg.broadcast ins(%a : !m) outs(%b : tensor<3x2x4xf32>) dimensions = [1]
  %1 = linalg.transpose ins(%0 : tensor<3x2x4xf32>) outs(%c : tensor<4x3x2xf32>) permutation = [2, 0, 1]
  return %1 : tensor<4x3x2xf32>
}
func.func @pack(%a: !m, %s: f32, %p: tensor<1x2x4x2xf32>) -> (tensor<1x2x4x2xf32>, !m) {
  %0 = linalg.pack %a padding_value(%s : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %p : !m -> tensor<1x2x4x2xf32>
  %1 = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %a : tensor<1x2x4x2xf32> -> !m
  return %0, %1 : tensor<1x2x4x2xf32>, !m
}
func.func @maps_that_divide(%a: !m, %b: !t) -> !t {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> ((i * 3 + j) floordiv 4, (i * 3 + j) mod 4)>, #id], iterator_types = ["parallel", "parallel"], doc = "reshape", library_call = "none"}
      ins(%a : !m) outs(%b : !t) attrs = {note = 1} {
  ^bb0(%x: f32, %y: f32):
    %z = arith.mulf %x, %y : f32
    linalg.yield %z : f32
  } -> !t
  return %0 : !t
}
func.func @overlapping_outputs(%a: !m, %b: tensor<6xf32>) -> tensor<6xf32> {
  %0 = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]} ins(%a : !m) outs(%b : tensor<6xf32>) {
  ^bb0(%x: f32, %y: f32):
    %z = arith.addf %x, %y : f32
    linalg.yield %z : f32
  } -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
func.func @branch_in_a_body(%a: !v, %b: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.generic {indexing_maps = [#one], iterator_types = ["parallel"]} outs(%b : tensor<5xf32>) {
  ^bb0(%y: f32):
    %i = linalg.index 0 : index
    %three = arith.constant 3 : index
    %inside = arith.cmpi ult, %i, %three : index
    %z = scf.if %inside -> f32 {
      %x = tensor.extract %a[%i] : !v
      scf.yield %x : f32
    } else {
      scf.yield %y : f32
    }
    linalg.yield %z : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}
func.func private @cube(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32
  %1 = arith.mulf %0, %x : f32
  return %1 : f32
}
func.func @checked_lookup(%a: !v, %k: tensor<5xi32>, %b: tensor<5xf32>) -> tensor<5xf32> {
  %zero = arith.constant 0 : index
  %0 = linalg.generic {indexing_maps = [#one, #one], iterator_types = ["parallel"]} ins(%k : tensor<5xi32>) outs(%b : tensor<5xf32>) {
  ^bb0(%key: i32, %y: f32):
    %n = tensor.dim %a, %zero : !v
    %wide = arith.index_castui %key : i32 to index
    %i = affine.apply affine_map<()[s] -> (s mod 3)>()[%wide]
    %inside = arith.cmpi slt, %i, %n : index
    cf.assert %inside, "out of range"
    %x = tensor.extract %a[%i] : !v
    %z = func.call @cube(%x) : (f32) -> f32
    linalg.yield %z : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}
func.func @two_results(%a: !m, %v: !v) -> (!m, !v) {
  %0:2 = linalg.generic {indexing_maps = [#id, #row], iterator_types = ["parallel", "reduction"]} outs(%a, %v : !m, !v) {
  ^bb0(%x: f32, %total: f32):
    %z = arith.addf %x, %total : f32
    linalg.yield %z, %z : f32, f32
  } -> (!m, !v)
  return %0#0, %0#1 : !m, !v
}
func.func @signed_zeros() -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) {
  %a = arith.constant dense<[0.0, -0.0, -0.0, -1.0]> : tensor<4xf32>
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %0 = linalg.add ins(%a, %zeros : tensor<4xf32>, tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.max ins(%zeros, %a : tensor<4xf32>, tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  %b = arith.constant dense<[[0.0, -0.0], [-0.0, 0.0]]> : tensor<2x2xf32>
  %c = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
  %2 = linalg.reduce { arith.maximumf } ins(%b : tensor<2x2xf32>) outs(%c : tensor<2xf32>) dimensions = [1]
  %3 = linalg.reduce { arith.minimumf } ins(%b : tensor<2x2xf32>) outs(%c : tensor<2xf32>) dimensions = [1]
  return %0, %1, %2, %3 : tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>
}
func.func @generate(%a: !m) -> tensor<?x2xf32> {
  %n = tensor.rank %a : !m
  %0 = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %k = arith.addi %i, %j overflow<nsw> : index
    %x = tensor.extract %a[%k, %i] : !m
    tensor.yield %x : f32
  } : tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
func.func @generate_with_a_loop(%x: f32) -> !v {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %p = scf.for %j = %zero to %i step %one iter_args(%y = %x) -> f32 {
      %z = arith.mulf %y, %x : f32
      scf.yield %z : f32
    }
    tensor.yield %p : f32
  } : !v
  return %0 : !v
}
func.func @pad_by_position(%a: !v) -> !d {
  %two = arith.constant 2 : index
  %0 = tensor.pad %a nofold low[%two] high[1] {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %x = arith.sitofp %n : i32 to f32
    tensor.yield %x : f32
  } : !v to !d
  return %0 : !d
}
func.func @shapes(%a: !m, %x: f32) -> (!t, tensor<?x2xf32>, !d) {
  %two = arith.constant 2 : index
  %six = arith.constant 6 : index
  %shape = arith.constant dense<[4, 3]> : tensor<2xindex>
  %0 = tensor.reshape %a(%shape) : (!m, tensor<2xindex>) -> !t
  %flat = tensor.collapse_shape %a [[0, 1]] : !m into tensor<12xf32>
  %any = tensor.cast %flat : tensor<12xf32> to !d
  %1 = tensor.expand_shape %any [[0, 1]] output_shape [%six, 2] : !d into tensor<?x2xf32>
  %row = tensor.extract_slice %a[%two, 0] [1, %two] [1, 2] : !m to !d
  %same = tensor.splat %x[%two] : !d
  %both = tensor.concat dim(0) %row, %same : (!d, !d) -> !d
  %2 = tensor.insert_slice %row into %both[1] [%two] [1] : !d into !d
  return %0, %1, %2 : !t, tensor<?x2xf32>, !d
}
func.func @dynamic_product(%a: !m, %b: !t, %zero: f32) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %x = tensor.cast %a : !m to tensor<?x?xf32>
  %y = tensor.cast %b : !t to tensor<?x?xf32>
  %n = tensor.dim %x, %c0 : tensor<?x?xf32>
  %empty = tensor.empty(%n, %n) : tensor<?x?xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %0 = linalg.matmul ins(%x, %y : tensor<?x?xf32>, tensor<?x?xf32>) outs(%start : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
func.func @arith_on_tensors(%a: !m, %b: !m, %c: i1) -> (!m, tensor<3x4xi64>, tensor<3x4xf64>) {
  %less = arith.cmpf olt, %a, %b fastmath<nnan> : !m
  %0 = arith.select %less, %a, %b : tensor<3x4xi1>, !m
  %1 = arith.select %c, %0, %b : !m
  %n = arith.fptosi %a : !m to tensor<3x4xi32>
  %2 = arith.extsi %n : tensor<3x4xi32> to tensor<3x4xi64>
  %same = arith.cmpi sge, %n, %n : tensor<3x4xi32>
  %3 = arith.uitofp %same : tensor<3x4xi1> to !m
  %4 = math.fma %1, %3, %a : !m
  %5 = math.fpowi %4, %n : !m, tensor<3x4xi32>
  %6 = arith.extf %5 : !m to tensor<3x4xf64>
  return %1, %2, %6 : !m, tensor<3x4xi64>, tensor<3x4xf64>
}
func.func @affine_loops(%a: !m, %x: f32) -> f32 {
  %n = arith.constant 3 : index
  %0 = affine.for %i = 0 to %n iter_args(%outer = %x) -> f32 {
    %1 = affine.for %j = max affine_map<(i) -> (i - 1, 0)>(%i) to min affine_map<(i)[n] -> (i + n, 4)>(%i)[%n] step 2 iter_args(%inner = %outer) -> f32 {
      %y = tensor.extract %a[%i, %j] : !m
      %2 = affine.if affine_set<(i, j) : (i + j - 2 >= 0, (i - j) mod 2 == 0)>(%i, %j) -> f32 {
        %p = arith.mulf %inner, %y : f32
        affine.yield %p : f32
      } else {
        %q = arith.subf %y, %inner : f32
        affine.yield %q : f32
      }
      affine.yield %2 : f32
    }
    affine.yield %1 : f32
  }
  affine.for %i = 0 to 2 {
    affine.if affine_set<(i) : (i - 5 >= 0)>(%i) {
      %no = arith.constant false
      cf.assert %no, "never"
    }
  }
  return %0 : f32
}
func.func @affine_indices(%i: index, %j: index) -> (index, index, index, index, index, index) {
  %five = arith.constant 5 : index
  %0 = affine.apply affine_map<(d)[s] -> (d floordiv 3 + (s ceildiv 4) * 100 + (-d) mod 7)>(%i)[%j]
  %1 = affine.min affine_map<(d)[s] -> (d, s, 2)>(%i)[%j]
  %2 = affine.max affine_map<(d)[s] -> (d, s * 2)>(%i)[%j]
  %3:3 = affine.delinearize_index %0 into (%five, 3) : index, index, index
  %4 = affine.linearize_index [%3#0, %3#2, %3#1] by (99, 4, %five) : index
  return %0, %1, %2, %3#0, %3#1, %4 : index, index, index, index, index, index
}
func.func @structured_control(%x: f32, %i: index) -> f32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 3 : i32
  %0:2 = scf.while (%k = %zero, %y = %x) : (i32, f32) -> (i32, f32) {
    %more = arith.cmpi slt, %k, %limit : i32
    scf.condition(%more) %k, %y : i32, f32
  } do {
  ^bb0(%k: i32, %y: f32):
    %next = arith.addi %k, %one : i32
    %z = math.cos %y : f32
    scf.yield %next, %z : i32, f32
  }
  %1 = scf.index_switch %i -> f32
  case 2 {
    scf.yield %x : f32
  }
  default {
    %2 = scf.execute_region -> f32 {
      %3 = scf.for %k = %zero to %0#0 step %one iter_args(%y = %0#1) -> (f32) : i32 {
        %z = arith.mulf %y, %x : f32
        scf.yield %z : f32
      }
      scf.yield %3 : f32
    }
    scf.yield %2 : f32
  }
  return %1 : f32
}
func.func @literals(%a: tensor<2xf32>) -> (tensor<2xf32>, tensor<104xi1>, tensor<2xi16>) {
  %w = arith.constant dense_resource<weights> : tensor<2xf32>
  %0 = arith.mulf %a, %w : tensor<2xf32> loc(fused<"why">["a.py":1:2 to 3:4, callsite("f"("b.py":1:1) at "c.py":2:2 to :7), "n"])
  %1 = arith.constant dense<"0x0123456789ABCDEF0011223344"> : tensor<104xi1>
  %2 = arith.constant dense<[-3, 40000]> : tensor<2xi16>
  return %0, %1, %2 : tensor<2xf32>, tensor<104xi1>, tensor<2xi16>
}

{-# dialect_resources: { builtin: { weights: "0x040000000000C03F000000C0" } } #-}
