// Functions in upstream dialects only. test_upstream.py has their meanings in NumPy.

func.func private @square(%x: f64) -> f64 {
  %y = arith.mulf %x, %x : f64
  func.return %y : f64
}

func.func @series(%x: f64, %n: index) -> f64 {
  %zero = arith.constant 0.0 : f64
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %sum = scf.for %i = %c1 to %n step %c2 iter_args(%total = %zero) -> (f64) {
    %rest = arith.remui %i, %c4 : index
    %first = arith.cmpi eq, %rest, %c1 : index
    %term = scf.if %first -> (f64) {
      %k = arith.index_cast %i : index to i64
      %times = arith.sitofp %k : i64 to f64
      %angle = arith.mulf %x, %times : f64
      %sine = math.sin %angle : f64
      scf.yield %sine : f64
    } else {
      %square = func.call @square(%x) : (f64) -> f64
      scf.yield %square : f64
    }
    %next = arith.addf %total, %term : f64
    scf.yield %next : f64
  }
  func.return %sum : f64
}

func.func @newton(%a: f64) -> f64 {
  %half = arith.constant 0.5 : f64
  %tolerance = arith.constant 1.0e-13 : f64
  %root = scf.while (%x = %a) : (f64) -> f64 {
    %square = arith.mulf %x, %x : f64
    %gap = arith.subf %square, %a : f64
    %size = math.absf %gap : f64
    %again = arith.cmpf ogt, %size, %tolerance : f64
    scf.condition(%again) %x : f64
  } do {
  ^bb0(%x: f64):
    %other = arith.divf %a, %x : f64
    %both = arith.addf %x, %other : f64
    %next = arith.mulf %both, %half : f64
    scf.yield %next : f64
  }
  func.return %root : f64
}

func.func @do_while(%a: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %limit = arith.constant 100.0 : f64
  %last = scf.while (%x = %a) : (f64) -> f64 {
    %y = arith.mulf %x, %x : f64
    %again = arith.cmpf olt, %y, %limit : f64
    scf.condition(%again) %y : f64
  } do {
  ^bb0(%y: f64):
    %next = arith.addf %y, %one : f64
    scf.yield %next : f64
  }
  func.return %last : f64
}

func.func @switch(%x: f64, %i: index) -> f64 {
  %y = scf.index_switch %i -> f64
  case 1 {
    %minus = arith.negf %x : f64
    scf.yield %minus : f64
  }
  case 5 {
    %square = arith.mulf %x, %x : f64
    scf.yield %square : f64
  }
  default {
    scf.yield %x : f64
  }
  func.return %y : f64
}

#both = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>

func.func @layer(%x: tensor<?x3xf64>, %w: tensor<3x4xf64>, %b: tensor<4xf64>) -> tensor<?x4xf64> {
  %zero = arith.constant 0.0 : f64
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x3xf64>
  %empty = tensor.empty(%n) : tensor<?x4xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<?x4xf64>) -> tensor<?x4xf64>
  %h = linalg.matmul ins(%x, %w : tensor<?x3xf64>, tensor<3x4xf64>) outs(%zeros : tensor<?x4xf64>) -> tensor<?x4xf64>
  %y = linalg.generic {indexing_maps = [#both, #column, #both], iterator_types = ["parallel", "parallel"]}
      ins(%h, %b : tensor<?x4xf64>, tensor<4xf64>) outs(%empty : tensor<?x4xf64>) {
  ^bb0(%p: f64, %q: f64, %out: f64):
    %sum = arith.addf %p, %q : f64
    %positive = arith.maximumf %sum, %zero : f64
    linalg.yield %positive : f64
  } -> tensor<?x4xf64>
  func.return %y : tensor<?x4xf64>
}

func.func @statistics(%x: tensor<3x4xf64>, %y: tensor<3xf64>) -> tensor<3xf64> {
  %lowest = arith.constant dense<0xFFF0000000000000> : tensor<3xf64>
  %r:2 = linalg.generic {indexing_maps = [#both, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x4xf64>) outs(%y, %lowest : tensor<3xf64>, tensor<3xf64>) {
  ^bb0(%p: f64, %total: f64, %most: f64):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i32
    %weight = arith.sitofp %k : i32 to f64
    %term = arith.mulf %p, %weight : f64
    %sum = arith.addf %term, %total : f64
    %larger = arith.maximumf %most, %p : f64
    linalg.yield %sum, %larger : f64, f64
  } -> (tensor<3xf64>, tensor<3xf64>)
  %product = arith.mulf %r#0, %r#1 : tensor<3xf64>
  func.return %product : tensor<3xf64>
}

// A reduction whose order matters.
func.func @recurrence(%x: tensor<3x4xf64>, %first: tensor<3xf64>) -> tensor<3xf64> {
  %one = arith.constant 1.0 : f64
  %last = linalg.reduce ins(%x : tensor<3x4xf64>) outs(%first : tensor<3xf64>) dimensions = [1] (%p: f64, %state: f64) {
    %squashed = math.tanh %state : f64
    %scaled = arith.mulf %squashed, %p : f64
    %next = arith.addf %scaled, %one : f64
    linalg.yield %next : f64
  }
  func.return %last : tensor<3xf64>
}

func.func @lookup(%table: tensor<5xf64>, %keys: tensor<2x3xi64>) -> tensor<3x2xf64> {
  %empty = tensor.empty() : tensor<3x2xf64>
  %y = linalg.generic {indexing_maps = [#both, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%keys : tensor<2x3xi64>) outs(%empty : tensor<3x2xf64>) {
  ^bb0(%key: i64, %out: f64):
    %i = arith.index_cast %key : i64 to index
    %found = tensor.extract %table[%i] : tensor<5xf64>
    linalg.yield %found : f64
  } -> tensor<3x2xf64>
  func.return %y : tensor<3x2xf64>
}

// The image has room for a third row, which the output does not ask for.
func.func @convolution(%x: tensor<2x3x9x6xf64>, %w: tensor<4x3x2x2xf64>, %y: tensor<2x4x2x2xf64>) -> tensor<2x4x2x2xf64> {
  %r = linalg.conv_2d_nchw_fchw {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<2x3x9x6xf64>, tensor<4x3x2x2xf64>) outs(%y : tensor<2x4x2x2xf64>) -> tensor<2x4x2x2xf64>
  func.return %r : tensor<2x4x2x2xf64>
}

func.func @channels_last(%x: tensor<1x5x4x2xf64>, %w: tensor<3x3x2x3xf64>, %y: tensor<1x3x2x3xf64>) -> tensor<1x3x2x3xf64> {
  %r = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<1x5x4x2xf64>, tensor<3x3x2x3xf64>) outs(%y : tensor<1x3x2x3xf64>) -> tensor<1x3x2x3xf64>
  func.return %r : tensor<1x3x2x3xf64>
}

func.func @pooling(%x: tensor<1x2x4x4xf64>, %y: tensor<1x2x2x2xf64>) -> tensor<1x2x2x2xf64> {
  %window = tensor.empty() : tensor<2x2xf64>
  %r = linalg.pooling_nchw_max {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x2x4x4xf64>, tensor<2x2xf64>) outs(%y : tensor<1x2x2x2xf64>) -> tensor<1x2x2x2xf64>
  func.return %r : tensor<1x2x2x2xf64>
}

func.func @slices(%x: tensor<3x4xf64>, %y: tensor<2xf64>, %i: index) -> tensor<24xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %corner = tensor.extract_slice %x[0, 0] [1, 2] [1, 1] : tensor<3x4xf64> to tensor<2xf64>
  %product = arith.mulf %corner, %y : tensor<2xf64>
  %once = tensor.insert_slice %product into %x[%i, 1] [1, 2] [1, 2] : tensor<2xf64> into tensor<3x4xf64>
  %element = tensor.extract %once[%i, %c1] : tensor<3x4xf64>
  %square = arith.mulf %element, %element : f64
  %twice = tensor.insert %square into %once[%c2, %c0] : tensor<3x4xf64>
  %fill = tensor.extract %y[%c0] : tensor<2xf64>
  %padded = tensor.pad %twice low[1, 0] high[0, 2] {
  ^bb0(%p: index, %q: index):
    tensor.yield %fill : f64
  } : tensor<3x4xf64> to tensor<4x6xf64>
  %flat = tensor.collapse_shape %padded [[0, 1]] : tensor<4x6xf64> into tensor<24xf64>
  func.return %flat : tensor<24xf64>
}

func.func @shapes(%a: f64, %x: tensor<?xf64>) -> tensor<2x3xf64> {
  %square = scf.execute_region -> f64 {
    %product = arith.mulf %a, %a : f64
    scf.yield %product : f64
  }
  %pair = tensor.from_elements %a, %square : tensor<2xf64>
  %twice = tensor.splat %a : tensor<2xf64>
  %known = tensor.cast %x : tensor<?xf64> to tensor<2xf64>
  %all = tensor.concat dim(0) %pair, %twice, %known : (tensor<2xf64>, tensor<2xf64>, tensor<2xf64>) -> tensor<6xf64>
  %wide = tensor.expand_shape %all [[0, 1]] output_shape [2, 3] : tensor<6xf64> into tensor<2x3xf64>
  %shape = arith.constant dense<[3, 2]> : tensor<2xi64>
  %tall = tensor.reshape %wide(%shape) : (tensor<2x3xf64>, tensor<2xi64>) -> tensor<3x2xf64>
  %empty = tensor.empty() : tensor<2x3xf64>
  %turned = linalg.transpose ins(%tall : tensor<3x2xf64>) outs(%empty : tensor<2x3xf64>) permutation = [1, 0]
  %grown = linalg.exp ins(%turned : tensor<2x3xf64>) outs(%empty : tensor<2x3xf64>) -> tensor<2x3xf64>
  %rows = linalg.broadcast ins(%known : tensor<2xf64>) outs(%empty : tensor<2x3xf64>) dimensions = [1]
  %y = linalg.mul ins(%grown, %rows : tensor<2x3xf64>, tensor<2x3xf64>) outs(%empty : tensor<2x3xf64>) -> tensor<2x3xf64>
  func.return %y : tensor<2x3xf64>
}

!image = tensor<1x2x3x3x4xf64>
!weight = tensor<2x1x3x2x2xf64>
!output = tensor<1x2x1x2x3xf64>

func.func @grouped(%x: !image, %w: !weight, %y: !output) -> !output {
  %r = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%x, %w : !image, !weight) outs(%y : !output) -> !output
  func.return %r : !output
}
