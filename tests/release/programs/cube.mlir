// Upstream dialects, for the tools.

func.func @cube(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  %cube = arith.mulf %square, %x : f64
  func.return %cube : f64
}
