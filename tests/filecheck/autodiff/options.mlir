// RUN: pullback-opt %s -p 'differentiate{func=product wrt=1}' | filecheck %s
// RUN: pullback-opt %s -p 'differentiate{func=product},differentiate{func=product_grad wrt=0,1}' | filecheck %s --check-prefix TWICE
// RUN: pullback-opt %s -p 'differentiate{func=product}' --mlir-print-debuginfo | filecheck %s --check-prefix PLACE
// RUN: not pullback-opt %s -p 'differentiate{func=product wrt=2}' 2>&1 | filecheck %s --check-prefix INTEGER
// RUN: not pullback-opt %s -p 'differentiate{func=prodcut}' 2>&1 | filecheck %s --check-prefix UNKNOWN

func.func @product(%a: tensor<f64>, %b: tensor<f64>, %unused: tensor<i64>) -> tensor<f64> {
  %p = graph.multiply %a, %b : (tensor<f64>, tensor<f64>) -> tensor<f64>
  %y = graph.exp %p : (tensor<f64>) -> tensor<f64>
  func.return %y : tensor<f64>
}

// CHECK:      func.func @product_grad(%[[A:[^:]*]]: {{.*}}) -> (tensor<f64>, tensor<f64>) {
// CHECK-NEXT:   tsr.mul
// CHECK-NEXT:   %[[Y:.*]] = tsr.exp
// CHECK-NEXT:   %[[DB:.*]] = tsr.mul %[[Y]], %[[A]]
// CHECK-NEXT:   func.return %[[Y]], %[[DB]]

// TWICE:   func.func @product_grad_grad({{.*}}) -> (tensor<f64>, tensor<f64>, tensor<f64>, tensor<f64>, tensor<f64>)
// PLACE:   tsr.mul {{.*}} loc("gradient of graph.multiply"({{.*}}options.mlir":8:
// INTEGER: options.mlir:7:{{.*}} wrt must list distinct arguments among those that hold floats, [0, 1], not [2]
// UNKNOWN: there is no function @prodcut{{.*}}product
