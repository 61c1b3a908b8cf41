// RUN: pullback-opt %s -p 'lower-to-scf,tile-loops{loops=m,n sizes=4,4}' | filecheck %s --check-prefix=TILED
// RUN: pullback-opt %s -p 'lower-to-scf,unroll-loops{factor=2}' | filecheck %s --check-prefix=UNROLLED

// Only the extent that leaves a remainder needs a minimum.
// TILED:      scf.for %m_tile = %c0 to %c8 step %c4
// TILED-NEXT:   %0 = arith.addi %m_tile
// TILED-NEXT:   scf.for %n_tile = %c0 to %c6 step %c4
// TILED-NEXT:     %1 = arith.addi %n_tile
// TILED-NEXT:     %2 = arith.minsi %1, %c6
// TILED-NEXT:     scf.for %m = %m_tile to %0 step %c1
// TILED-NEXT:       scf.for %n = %n_tile to %2 step %c1

// UNROLLED:      [[SUM:%[0-9]+]] = scf.for %k = %c0 to %c4 step %c2
// UNROLLED:        arith.addf
// UNROLLED-NEXT:   arith.addi %k, %c1
// UNROLLED:        arith.addf
// UNROLLED:      scf.for %k_1 = %c4 to %c5 step %c1 iter_args({{.*}} = [[SUM]])
func.func @product(%a: tensor<8x5xf32>, %b: tensor<5x6xf32>) -> tensor<8x6xf32> {
  %y = graph.matmul %a, %b : (tensor<8x5xf32>, tensor<5x6xf32>) -> tensor<8x6xf32>
  func.return %y : tensor<8x6xf32>
}
