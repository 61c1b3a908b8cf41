// RUN: pullback-opt %s -p 'differentiate{func=product mode=forward}' | filecheck %s


!real = tensor<f64>
!int = tensor<i64>

func.func @product(%x: tensor<100xf64>) -> !real {
  %zero = graph.constant dense<0> : !int
  %n = graph.constant dense<100> : !int
  %unit = graph.constant dense<1.0> : !real
  %end = graph.for %i = %zero to %n (%p = %unit) : (!real) {
    %term = tsr.view %x[%i] to [] : (tensor<100xf64>, !int) -> !real
    %next = graph.multiply %p, %term : (!real, !real) -> !real
    graph.yield %next : !real
  }
  func.return %end : !real
}

// One loop carries the product and its tangent, and stacks nothing.
// CHECK:      func.func @product_jvp(%{{.*}}: tensor<100xf64>, %{{.*}}: tensor<100xf64>) -> (tensor<f64>, tensor<f64>)
// CHECK:        graph.for {{.*}} : (tensor<f64>, tensor<f64>{{(, tensor<i1>)?}}) {
// CHECK-NOT:    graph.for
